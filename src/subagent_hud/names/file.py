"""A names file, checked by pydantic. What is wrong is reported and the rest applies."""

import json
import unicodedata
from typing import Annotated, Any

from pydantic import Field, StrictBool, StrictStr, TypeAdapter, ValidationError

from subagent_hud.fields import Json
from subagent_hud.storage.files import open_regular

LARGEST, MOST_NAMES, MOST_SETS, MOST_ROUTES = 256 << 10, 2000, 100, 200
LONGEST_NAME = 64
MOST_PROBLEMS = 20
# Letters that do not decompose into a plain one and an accent.
PLAIN = str.maketrans({
    "ß": "ss", "æ": "ae", "Æ": "Ae", "œ": "oe", "Œ": "Oe", "ø": "o", "Ø": "O", "ł": "l", "Ł": "L",
    "đ": "d", "Đ": "D", "ð": "d", "þ": "th", "Þ": "Th", "ı": "i",
})  # fmt: skip

Items: TypeAdapter[list[Any]] = TypeAdapter(Annotated[list[Any], Field(strict=True)])
Table: TypeAdapter[Json] = TypeAdapter(Annotated[dict[str, Any], Field(strict=True)])
Word: TypeAdapter[str] = TypeAdapter(StrictStr)
Switch: TypeAdapter[bool] = TypeAdapter(StrictBool)


def clean_name(name: str) -> str:
    """To Claude Code's rule, `[A-Za-z0-9][A-Za-z0-9_-]{0,63}`. Empty if nothing usable is left."""
    letters = unicodedata.normalize("NFKD", name[:1000].translate(PLAIN))
    kept = "".join(c for c in letters if c.isascii() and (c.isalnum() or c in "_-"))
    return kept.lstrip("_-")[:LONGEST_NAME]


def read_layer(path: str) -> Json:
    """The file's valid content, with every key present, and its `problems`."""
    try:
        with open_regular(path) as file:
            data = file.read(LARGEST + 1)
        if len(data) > LARGEST:
            raise ValueError("over 256 KB")
        layer = Checker().layer(json.loads(data) if data.strip() else {})
    except OSError as error:
        layer = Checker().layer({}) | {"problems": [error.strerror]}
    except (ValueError, RecursionError) as error:
        layer = Checker().layer({}) | {"problems": [f"not read: {error}"]}
    return layer | {"problems": [f"{path}: {problem}" for problem in layer["problems"][:MOST_PROBLEMS]]}


class Checker:
    def __init__(self) -> None:
        self.problems: list[str] = []
        self.whole = True  # False once anything but an unusable name or an unknown key is left out

    def layer(self, content: object) -> Json:
        given = self._check(Table, content, "the file") or {}
        for key in given.keys() - {"names", "rename", "remove", "sets", "use", "only", "$schema"}:
            self.problems.append(f"unknown key {key[:40]!r}")
        renames = self._first(self._check(Table, given.get("rename"), "rename") or {}, MOST_NAMES, "rename")
        sets = self._first(self._check(Table, given.get("sets"), "sets") or {}, MOST_SETS, "sets")
        pairs = [self._names([old, new], "rename") for old, new in renames]
        return {
            "names": self._names(given.get("names"), "names"),
            "rename": {pair[0].lower(): pair[1] for pair in pairs if len(pair) == 2},
            "remove": [name.lower() for name in self._names(given.get("remove"), "remove")],
            "sets": {name.lower(): self._set(value, f"sets.{name[:40]}") for name, value in sets},
            "use": (self._check(Word, given.get("use"), "use") or "").lower(),
            "only": self._check(Switch, given.get("only"), "only") or False,
            "problems": self.problems,
        }

    def _set(self, value: object, where: str) -> Json:
        given = {"names": value} if isinstance(value, list) else self._check(Table, value, where) or {}
        types = self._words(given.get("for"), MOST_ROUTES, f"{where}.for")
        keywords = self._words(given.get("keywords"), MOST_ROUTES - len(types), f"{where}.keywords")
        return {
            "names": self._names(given.get("names"), where),
            "for": [word.lower() for word in types],
            "keywords": [word.lower() for word in keywords],
            "replace": self._check(Switch, given.get("replace"), f"{where}.replace") or False,
        }

    def _names(self, value: object, where: str) -> list[str]:
        names = self._words(value, MOST_NAMES, where)
        cleaned = [(name, clean_name(name)) for name in names]
        self.problems += [f"{where}: {name[:40]!r} is not a usable name" for name, usable in cleaned if not usable]
        return [usable for _, usable in cleaned if usable]

    def _words(self, value: object, most: int, where: str) -> list[str]:
        items = self._first(self._check(Items, value, where) or [], most, where)
        return [word for item in items if (word := self._check(Word, item, where)) is not None]

    def _first(self, items: list[Any] | Json, most: int, where: str) -> list[Any]:
        if len(items) > most:
            self._leave_out(f"{where}: only the first {most} are used")
        return list(items.items() if isinstance(items, dict) else items)[:most]

    def _check(self, adapter: TypeAdapter[Any], value: object, where: str) -> Any:
        try:
            return None if value is None else adapter.validate_python(value)
        except ValidationError as error:
            self._leave_out(f"{where}: {error.errors()[0]['msg'].removeprefix('Input ')}")
            return None

    def _leave_out(self, problem: str) -> None:
        self.problems.append(problem)
        self.whole = False
