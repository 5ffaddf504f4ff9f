"""Untrusted JSON. Each accessor returns the type it names, so a null or mistyped field reads as absent."""

from __future__ import annotations

from jiter import from_json

TYPE_CHECKING = False  # importing typing would double the cost of a tick
if TYPE_CHECKING:
    from datetime import UTC, datetime
    from typing import Any, TypeAlias

    Json: TypeAlias = dict[str, Any]
else:
    Json = dict
    from _datetime import UTC, datetime  # before 3.12, `datetime` loads its Python twin first

YEAR_3000 = 32_503_680_000


def parse(data: bytes) -> object:
    """Raises ValueError."""
    try:
        return from_json(data, cache_mode="none")
    except ValueError:
        # Real transcripts hold lone surrogates and invalid UTF-8, which jiter refuses.
        import json

        try:
            return json.loads(data.decode("utf-8-sig", "replace"))
        except RecursionError:
            raise ValueError("nested too deeply") from None


def parse_object(data: bytes | str) -> Json:
    """The object in `data`, or an empty one."""
    try:
        return obj(parse(data if isinstance(data, bytes) else data.encode(errors="replace"))) if data else {}
    except ValueError:
        return {}


def parse_objects(data: bytes) -> list[Json]:
    """The objects in the array in `data`."""
    return objects(parse_object(b'{"items": %b}' % data.removeprefix(b"\xef\xbb\xbf")).get("items")) if data else []


def obj(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def objects(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def text(value: object) -> str:
    return value if isinstance(value, str) else ""


def number(value: object) -> float | None:
    """A finite amount that is not negative."""
    if isinstance(value, str) and len(value) < 30 and value.replace(".", "", 1).isdecimal():
        value = float(value)
    return value if isinstance(value, (int, float)) and value is not True and 0 <= value < 1e19 else None


def count(value: object) -> int:
    return int(number(value) or 0)


def total(value: object, keys: tuple[str, ...]) -> int:
    """The sum of some of an object's counts."""
    parts = map(obj(value).get, keys)
    return sum([part if type(part) is int and 0 <= part < 1 << 50 else count(part) for part in parts if part])


def prose(content: object) -> str:
    """The text of a message whose content is a string or a list of blocks."""
    if isinstance(content, str):
        return content
    return "\n".join([block["text"] for block in objects(content) if text(block.get("text"))])


def first_line(words: str) -> str:
    return words.strip().partition("\n")[0]


def base_name(path: str) -> str:
    """Of a path from any platform."""
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2]


def moment(value: object) -> float | None:
    """Epoch seconds, from ISO 8601 (UTC unless it says otherwise) or from an epoch in s, ms, µs or ns."""
    if isinstance(value, str) and not value.isdecimal():
        try:
            when = datetime.fromisoformat(value.upper())
        except ValueError:
            return None
        seconds = (when if when.tzinfo else when.replace(tzinfo=UTC)).timestamp()
    else:
        seconds = number(value) or 0
        while seconds > YEAR_3000:
            seconds /= 1000
    return seconds if 0 < seconds <= YEAR_3000 else None


def iso(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
