"""The flags of the commands that draw. Parsed by hand, since importing argparse would double a tick."""

from __future__ import annotations

import os
import time

from subagent_hud.clients import HOMES
from subagent_hud.fields import moment

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subagent_hud.agents.entry import Time

# Flag: what it takes (nothing, a name for the value, or its choices), the commands that have it, and its help.
FLAGS = {
    "--json": ("", None, "print JSON"),
    "--all": ("", None, "lift the bound on finished agents and rows"),
    "--width": ("N", None, "fit the output to N cells"),
    "--color": ("auto|always|never", None, "auto: in a tick or on a terminal, unless NO_COLOR is set"),
    "--ascii": ("", None, "draw marks and gauges in ASCII"),
    "--one-line": ("", None, "put everything on one line"),
    "--tmux": ("", None, "one line in tmux's colour syntax"),
    "--client": ("|".join(HOMES), None, "read as this client instead of recognising it"),
    "--session": ("ID", None, "pick a session by its id"),
    "--now": ("ISO|last", None, "replay: fix the clock at a time, or at the last record"),
    "--keep": ("FILE", "", "draw the status line that `install` kept, in place of the session line"),
    "--agent": ("NAME", "tree", "print one agent's conversation"),
    "--sessions": ("", "watch", "list every active session on this machine"),
    "--notify": ("", "watch", "ring and notify when an agent ends or the session waits"),
}


class Options:
    json = all = ascii = one_line = tmux = sessions = notify = False
    path = client = session = now = keep = agent = ""
    color = "auto"
    width = 0
    error = ""  # kept rather than raised, since a tick goes on

    def __init__(self, arguments: list[str], command: str = "") -> None:
        rest = arguments[::-1]
        while rest:
            word = rest.pop()
            flag, equals, value = word.partition("=")
            if word == "-" or not word.startswith("-"):
                self.error = self.error or (self.path and f"one path at most: {word}")
                self.path = word
            elif flag not in FLAGS or FLAGS[flag][1] not in (None, command):
                self.error = self.error or f"unknown flag {flag}; see --help"
            else:
                if FLAGS[flag][0] and not equals and rest and not rest[-1].startswith("--"):
                    value = rest.pop()
                self._set(flag, value)

    def _set(self, flag: str, value: str) -> None:
        takes = FLAGS[flag][0]
        if flag == "--width":
            valid, takes = value.isdecimal() and len(value) < 6 and int(value) > 0, "a number above 0"
        elif flag == "--now":
            valid, takes = value == "last" or bool(moment(value)), "an ISO 8601 time or `last`"
        else:
            valid = value in takes.split("|") if "|" in takes else bool(value) == bool(takes)
        if valid:
            setattr(self, flag[2:].replace("-", "_"), int(value) if flag == "--width" else value or True)
        else:
            given = f", not {value!r}" if value else ""
            self.error = self.error or f"{flag} takes {takes or 'no value'}{given}"

    def clock(self) -> Time:
        """None stands for the time of the last record."""
        return moment(self.now) if self.now else time.time()

    def colored(self, *, tick: bool = False) -> bool:
        if self.color != "auto":
            return self.color == "always"
        on_terminal = os.isatty(1) and os.environ.get("TERM") != "dumb"
        return (tick or self.tmux or on_terminal) and not os.environ.get("NO_COLOR")
