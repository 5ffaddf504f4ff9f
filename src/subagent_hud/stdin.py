"""What is on standard input: a host's payload, a transcript, or nothing."""

from __future__ import annotations

import _thread
import io
import os

from jiter import from_json

from subagent_hud.clients import is_record
from subagent_hud.fields import obj, parse

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO

    from subagent_hud.fields import Json

PATIENCE = 2.0  # seconds
LARGEST_PAYLOAD = 1 << 20


class Input:
    """Reads just enough to tell which it is."""

    def __init__(self, *, wait: bool = False) -> None:
        self.head = b""
        self.payload: Json | None = None
        self.record: Json | None = None  # a transcript's first
        self.fault = ""
        # Only a thread can put a deadline on a pipe on every platform.
        done = _thread.allocate_lock()
        done.acquire()
        _thread.start_new_thread(self._read, (done,))
        if not done.acquire(timeout=-1 if wait else PATIENCE):
            self.fault = f"no complete input on stdin within {PATIENCE:.0f} s; pass `-` to wait for a slow pipe"

    def _read(self, done: _thread.LockType) -> None:
        try:
            while chunk := os.read(0, 1 << 16):
                self.head += chunk
                if self._recognise():
                    return
                if len(self.head) > LARGEST_PAYLOAD:
                    self._recognise_long_line()
                    return
            if self.head.strip():
                self.fault = "stdin is neither a status line payload nor a JSONL transcript"
        except OSError:
            pass  # closed, which is the same as empty
        finally:
            done.release()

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

    def stream(self) -> BinaryIO:
        """All of it, from the start."""
        return io.BufferedReader(_Rejoined(self.head), 1 << 16)


class _Rejoined(io.RawIOBase):
    def __init__(self, head: bytes) -> None:
        self.head, self.rest = io.BytesIO(head), io.FileIO(0, closefd=False)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self.head.readinto(buffer) or self.rest.readinto(buffer) or 0
