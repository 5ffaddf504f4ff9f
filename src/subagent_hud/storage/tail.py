"""Following files: only what was appended is read, and an unchanged file costs one `stat`."""

from __future__ import annotations

import os
import time
from io import BytesIO

from subagent_hud.fields import parse, parse_object
from subagent_hud.storage.files import digest, open_regular, wal_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import BinaryIO, TypeAlias

    from subagent_hud.fields import Json

    Progress: TypeAlias = Callable[[float], None]

BATCH = 256 << 10  # stays in the processor's cache while it is split
LONG_LINE = 1 << 20
COST_OF_OPENING = 4 << 10  # a file, as bytes read
FINGERPRINT = 512
COARSEST_MTIME = 2  # seconds, on FAT


class StartOver(Exception):
    """What was read so far no longer holds: read the session afresh."""


class OutOfTime(Exception):
    """The deadline passed. Bookmarks and state agree, so reading can go on later."""


class Tail:
    """Reads from bookmarks, which callers keep in a dict of their own so that they are cached with the rest."""

    def __init__(self) -> None:
        self.deadline = float("inf")  # on time.monotonic()
        self.moved = False  # whether any bookmark did
        self.bad_lines = 0
        self.problem = ""  # a limit that was passed
        self.progress = 0.0  # through the largest file so far
        self.effort = 0  # bytes read
        self._largest = 0
        self.on_batch: Progress | None = None
        self._last_line_start = 0

    def batches(self, path: str, marks: Json, key: str = "log") -> Iterator[list[bytes]]:
        """The complete lines added since `marks[key]`. A missing file has none; other faults raise OSError."""
        offset, fingerprint, *before = marks.get(key) or (0, b"")
        try:
            status = os.stat(path)
        except (FileNotFoundError, NotADirectoryError, ValueError):
            if offset:
                raise StartOver from None
            return
        stamp = [status.st_ino, status.st_size, status.st_mtime_ns]
        if stamp == before:
            return
        with open_regular(path) as file:
            if offset and (
                status.st_ino != before[0] or status.st_size < offset or _fingerprint(file, offset) != fingerprint
            ):
                raise StartOver
            self.moved = True
            for lines in self.split(file, min(status.st_size - offset + 1, BATCH)):
                end = file.tell()
                if not lines[-1].endswith(b"\n") and not _is_whole(lines[-1]):
                    lines.pop()
                    end = self._last_line_start
                yield lines
                self.effort += end - offset + COST_OF_OPENING
                offset = end
                if status.st_size >= self._largest:
                    self.progress, self._largest = min(offset / max(status.st_size, 1), 0.99), status.st_size
                if offset < status.st_size and lines and self._is_late():
                    marks[key] = offset, _fingerprint(file, offset), status.st_ino, -1, 0
                    raise OutOfTime
                if end != file.tell():  # half a line, whose rest must not be read as a line of its own
                    break
            marks[key] = offset, _fingerprint(file, offset), *stamp
        self.check_time()

    def split(self, stream: BinaryIO, size: int = BATCH) -> Iterator[list[bytes]]:
        """Batches of lines, in bounded memory."""
        position = stream.tell() if stream.seekable() else 0
        while chunk := stream.read(size):
            lines = BytesIO(chunk).readlines()
            position += len(chunk)
            self._last_line_start = position - len(lines[-1])
            if not chunk.endswith(b"\n"):
                rest = stream.readline(LONG_LINE)
                lines[-1] += rest
                position += len(rest)
                if len(rest) == LONG_LINE and not rest.endswith(b"\n"):
                    from subagent_hud.storage.abridge import abridge

                    lines[-1], length, problem = abridge(lines[-1], stream)
                    position += length
                    self.problem = problem or self.problem
            yield lines
            if self.on_batch:
                self.on_batch(self.progress)

    def parse(self, lines: Iterable[bytes], skip: tuple[bytes, ...] = ()) -> Iterator[Json]:
        """The records in some lines, less those whose head is in `skip`. A bad line costs only that line."""
        for line in lines:
            if not line.startswith(skip):
                try:
                    record = parse(line)
                except ValueError:
                    record = None
                if isinstance(record, dict):
                    yield record
                elif line.strip():
                    self.bad_lines += 1

    def records(self, path: str, marks: Json, key: str = "log", skip: tuple[bytes, ...] = ()) -> Iterator[Json]:
        for lines in self.batches(path, marks, key):
            yield from self.parse(lines, skip)

    def changed(self, path: str, marks: Json, key: str) -> bool:
        """Whether a folder, or a file that is rewritten whole, may have changed since the last call."""
        stamp = stamp_of(path)
        if stamp == marks.get(key):
            return False
        # A second change within the clock's resolution would leave the stamp as it is, so a fresh one is not kept.
        marks[key] = () if stamp and abs(time.time() - stamp[2] / 1e9) < COARSEST_MTIME else stamp
        self.moved = True
        return True

    def database_changed(self, path: str, marks: Json) -> bool:
        return self.changed(path, marks, "database") | self.changed(wal_of(path), marks, "wal")

    def check_time(self) -> None:
        if self._is_late():
            raise OutOfTime

    def _is_late(self) -> bool:
        """On a busy machine even a few new lines can miss the deadline, which is no reason to draw nothing."""
        return self.effort >= BATCH and time.monotonic() > self.deadline


def stamp_of(path: str) -> tuple[int, int, int] | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def first_records(path: str, most: int = 20) -> Iterator[Json]:
    """The records among a log's first lines, to tell what it is."""
    try:
        with open_regular(path) as file:
            for _ in range(most):
                if record := parse_object(file.readline(LONG_LINE)):
                    yield record
    except (OSError, ValueError):
        return


def _fingerprint(file: BinaryIO, offset: int) -> bytes:
    """Of the bytes before `offset`, where it leaves the file. It tells a rewritten file from a longer one."""
    start = max(offset - FINGERPRINT, 0)
    file.seek(start)
    return digest(file.read(offset - start))


def _is_whole(line: bytes) -> bool:
    return line.rstrip().endswith(b"}") and bool(parse_object(line))
