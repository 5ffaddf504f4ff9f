"""Cleaning, measuring and fitting text, and spelling numbers."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import TypeAlias

    Span: TypeAlias = tuple[str, str]  # clean text, and its style: "", "bold", "dim", a colour or a colour's role
    Line: TypeAlias = list[Span]
else:
    Line = list

JOINER, NON_JOINER, EMOJI_STYLE = "\u200d", "\u200c", "\ufe0f"
NARROW = frozenset("◐◓◑◒◌◆○✓✗■✦·…█░├└│↻━─×❯▸ ")  # our own glyphs, which are not worth loading unicodedata for

_measured: dict[str, int] = {}


def clean(text: str) -> str:
    """Untrusted text as one tidy line."""
    return " ".join(scrub(text).split())


def scrub(text: str) -> str:
    """The one gate for untrusted text: no escapes, controls, line breaks or bidi overrides pass."""
    if not text.isprintable():
        first, *escaped = text.split("\x1b")
        text = first + "".join(map(_after_escape, escaped))
        text = "".join([c if c.isprintable() or c in (JOINER, NON_JOINER) else _stand_in(c) for c in text])
    return text


def _after_escape(text: str) -> str:
    if text.startswith("["):
        return text[1:].lstrip("0123456789:;<=>? !")[1:]
    return text.partition("\a")[2] if text.startswith("]") else text.removeprefix("\\")


def _stand_in(character: str) -> str:
    from unicodedata import category

    if character.isspace():
        return " "
    return "" if category(character) in ("Cc", "Cf") else "\ufffd"


def cells(text: str) -> int:
    """Its width on a terminal."""
    if text.isascii():
        return len(text)
    if text not in _measured:  # laying out a row measures each span several times
        if len(_measured) > 2000:
            _measured.clear()
        _measured[text] = len(text) if _is_narrow(text) else sum([width for _, width in _clusters(text)])
    return _measured[text]


def _is_narrow(text: str) -> bool:
    return text.isascii() or max(set(text) - NARROW, default="") < "\u0300"


def _clusters(text: str) -> Iterator[tuple[str, int]]:
    """Characters as a reader sees them, each with its width."""
    if _is_narrow(text):
        yield from [(character, 1) for character in text]
        return
    from unicodedata import category, east_asian_width

    cluster, width = "", 0
    for character in text:
        if character < "\u0300":
            attaches, size = False, 1
        else:
            attaches = category(character) in ("Mn", "Me", "Mc", "Cf") or "\U0001f3fb" <= character <= "\U0001f3ff"
            attaches = attaches or "\u1160" <= character <= "\u11ff"  # a Hangul syllable's later letters
            size = 2 if east_asian_width(character) in "WF" else 1
        if attaches or (cluster[-1:] == JOINER and character >= "\u2190"):
            cluster += character
            if character == EMOJI_STYLE and width:
                width = 2
        elif len(cluster) == 1 and _is_flag_half(cluster) and _is_flag_half(character):
            cluster, width = cluster + character, 2
        else:
            if cluster:
                yield cluster, width
            cluster, width = character, size
    if cluster:
        yield cluster, width


def _is_flag_half(character: str) -> bool:
    return "\U0001f1e6" <= character <= "\U0001f1ff"


def width_of(line: Line) -> int:
    return sum([cells(text) for text, _ in line])


def fit(line: Line, width: int, ellipsis: str = "…") -> Line:
    """At most `width` cells, cut between whole characters."""
    if width_of(line) <= width:
        return line
    room, fitted = width - len(ellipsis), []
    for text, style in line:
        if (size := cells(text)) <= room:
            fitted.append((text, style))
            room -= size
            continue
        kept = ""
        for cluster, size in _clusters(text):
            if (room := room - size) < 0:
                break
            kept += cluster
        return [*fitted, (kept.rstrip(JOINER) + ellipsis[: max(width, 0)], style)]
    return fitted


def join(parts: list[Line], separator: Span) -> Line:
    return [span for part in parts if part for span in (separator, *part)][1:]


def join_within(parts: dict[str, Line], separator: Span, width: int, least_useful_first: tuple[str, ...]) -> Line:
    """Whole parts are left out until the rest fits."""
    parts, droppable = dict(parts), list(least_useful_first)
    while width_of(line := join(list(parts.values()), separator)) > width and droppable:
        del parts[droppable.pop(0)]
    return line


def duration(seconds: float) -> str:
    minutes, seconds = divmod(int(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if hours >= 24:
        return f"{hours // 24}d {hours % 24:02}h"
    return f"{hours}h {minutes:02}m" if hours else f"{minutes}m {seconds:02}s" if minutes else f"{seconds}s"


def rough_duration(seconds: float) -> str:
    return duration(seconds).partition(" ")[0]


def amount(tokens: int) -> str:
    if tokens < 1000:
        return str(tokens)
    if tokens < 999_500:
        return f"{tokens / 1e3:.1f}k" if tokens < 99_950 else f"{tokens / 1e3:.0f}k"
    return f"{tokens / 1e6:.1f}M"


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def short_model(model: str) -> str:
    """`opus` for `claude-opus-5-6`; any other name loses only its provider."""
    family = next((name for name in ("opus", "sonnet", "haiku") if name in model.lower()), None)
    return family or clean(model).rpartition("/")[2]
