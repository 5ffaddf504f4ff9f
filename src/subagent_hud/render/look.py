"""Everything that drawing depends on besides the snapshot: room, glyphs and settings."""

from __future__ import annotations

import os

from subagent_hud.clients.base import terminal_size

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subagent_hud.clients.base import Host
    from subagent_hud.options import Options
    from subagent_hud.settings.config import Config

# Each state has its own mark, so that rows read without colour. None needs a special font.
GLYPHS = {
    "running": ("◐", ">"), "silent": ("◌", "~"), "waiting": ("◆", "!"), "idle": ("○", "o"),
    "completed": ("✓", "+"), "failed": ("✗", "x"), "stopped": ("■", "-"), "assumed": ("?", "?"),
    "agents": ("✦", "*"), "dot": ("·", "|"), "ellipsis": ("…", "..."), "full": ("█", "#"), "empty": ("░", "."),
    "branch": ("├", "|"), "last": ("└", "`"), "trunk": ("│", "|"), "reset": ("↻", "in"),
    "spinner": ("◐◓◑◒", "|/-\\"), "bar": ("━", "="), "rule": ("─", "-"), "times": ("×", "x"),
    "cursor": ("❯", ">"), "folded": ("▸", ">"), "vertical keys": ("↑↓", "j/k"), "sideways keys": ("←→", "h/l"),
}  # fmt: skip
UNKNOWN_WIDTH = 120


class Look:
    def __init__(self, config: Config, options: Options, host: Host, *, folds: bool = False) -> None:
        self.config = config
        self.width = options.width or host.width or _terminal_width() or UNKNOWN_WIDTH
        self.one_line = options.one_line or options.tmux or host.one_line
        self.everything = options.all
        self.rows = min(config.rows, host.rows or config.rows)
        self.folds = folds  # whether finished rows expire
        ascii_only = options.ascii or config.glyphs == "ascii"
        self.glyph = {name: pair[ascii_only] for name, pair in GLYPHS.items()}
        self.dot = f" {self.glyph['dot']} ", "dim"


def _terminal_width() -> int | None:
    try:
        return terminal_size("COLUMNS") or os.get_terminal_size(1).columns
    except OSError:
        return None
