"""Styled spans as ANSI or tmux text. Only the terminal's 16 colours are used, so any theme suits."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subagent_hud.render.text import Line

BASIC_COLORS = "black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"
SGR = {"default": 39, "bold": 1, "dim": 2}
for number, color in enumerate(BASIC_COLORS):
    SGR[color], SGR[f"bright_{color}"] = 30 + number, 90 + number


def paint(line: Line, colors: dict[str, str] | None) -> str:
    """`colors` maps roles to colours, and is None for plain text."""
    if colors is None:
        return "".join([text for text, _ in line])
    # The leading reset keeps a host from trimming the indent, and ends a colour that a kept line left open.
    return "\x1b[0m" + "".join(
        [f"\x1b[{SGR[colors.get(style, style)]}m{text}\x1b[0m" if style else text for text, style in line]
    )


def guard_indent(row: str) -> str:
    """Hosts trim a plain row, which would move a grandchild under the wrong parent. U+2800 is blank, but no space."""
    return "\u2800" + row[1:] if row[:1] == " " and row.lstrip().startswith(("├", "└", "│")) else row


def paint_tmux(line: Line, colors: dict[str, str] | None) -> str:
    """In tmux `#` starts a format, a style or a command, and `##` is the character itself."""
    painted = []
    for text, style in line:
        escaped = text.replace("#", "##")
        if colors and style:
            name = colors.get(style, style).replace("_", "")
            escaped = f"#[{name if name in ('bold', 'dim') else 'fg=' + name}]{escaped}#[default]"
        painted.append(escaped)
    return "".join(painted)
