"""The standard streams. Input is a host's payload, a transcript, or nothing."""

from __future__ import annotations

import os
import stat
import sys

from jiter import from_json

from subagent_hud.clients import is_record
from subagent_hud.fields import obj, parse
from subagent_hud.render.text import clean

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
    from collections.abc import Callable

    from subagent_hud.fields import Json
    from subagent_hud.options import Options
else:
    import _signal as signal  # without the enums, which take milliseconds to build

PATIENCE = 2.0  # seconds
LARGEST_PAYLOAD = 1 << 20


def write_out(data: str) -> None:
    """UTF-8 whatever the locale. A reader that has gone away is not an error."""
    try:
        sys.stdout.buffer.write(data.encode(errors="replace"))
        sys.stdout.buffer.flush()
    except (OSError, ValueError, AttributeError):
        pass


def complain(error: object) -> int:
    """Returns the exit status."""
    try:
        print(f"subagent-hud: {clean(str(error))}", file=sys.stderr, flush=True)
    except OSError:
        pass
    return 2


def read_input(options: Options) -> Input | None:
    if options.path or os.isatty(0):
        return Input(wait=True) if options.path == "-" else None
    try:
        silent = options.tmux and stat.S_ISSOCK(os.fstat(0).st_mode)  # tmux gives its jobs a socket that says nothing
    except OSError:
        return None
    return None if silent else Input()


class Input:
    """Reads just enough to tell which it is."""

    def __init__(self, *, wait: bool = False) -> None:
        self.head = b""
        self.payload: Json | None = None
        self.record: Json | None = None  # a transcript's first
        self.fault = ""
        if wait:
            self._read()
        elif not _within(PATIENCE, self._read):
            self.fault = f"no complete input on stdin within {PATIENCE:.0f} s; pass `-` to wait for a slow pipe"

    def _read(self) -> None:
        try:
            while chunk := os.read(0, 1 << 16):
                self.head += chunk
                if self._recognise():
                    return
                if len(self.head) > LARGEST_PAYLOAD:
                    self._recognise_long_line()
                    return
        except OSError:
            pass  # closed, which is the same as empty
        if self.head.strip():
            self.fault = "stdin is neither a status line payload nor a JSONL transcript"

    def _recognise(self) -> bool:
        whole = self.head.strip()
        for candidate in (*whole.split(b"\n", 100)[:100], whole) if b"\n" in whole else (whole,):
            if candidate.rstrip().endswith(b"}") and b"{" in candidate[:8]:
                try:
                    value = obj(parse(candidate))
                except ValueError:
                    continue
                if is_record(value):
                    self.record = value
                    return True
                if candidate is whole:
                    self.payload = value
                    return True
        return False

    def _recognise_long_line(self) -> None:
        try:
            start = obj(from_json(self.head, partial_mode=True))
        except ValueError:
            start = {}
        if is_record(start):
            self.record = start
        else:
            self.fault = "stdin is not a transcript, and a payload is at most 1 MB"


class _Late(Exception):
    pass


def _within(seconds: float, work: Callable[[], None]) -> bool:
    if sys.platform == "win32":  # no alarms there
        from threading import Thread

        thread = Thread(target=work, daemon=True)
        thread.start()
        thread.join(seconds)
        return not thread.is_alive()

    def give_up(*_: object) -> None:
        raise _Late

    signal.signal(signal.SIGALRM, give_up)
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds)
        work()
        signal.setitimer(signal.ITIMER_REAL, 0)
    except _Late:
        return False
    return True
