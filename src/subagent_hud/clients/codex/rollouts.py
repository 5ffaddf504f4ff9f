"""Finding and opening Codex's rollouts, without scanning all of its history."""

from __future__ import annotations

import io
import os
import time

from subagent_hud.clients import home
from subagent_hud.clients.base import MOST_PEEKED, Source
from subagent_hud.fields import obj, parse_object, text
from subagent_hud.storage.files import dated_entries, list_folder, modified_at, open_regular
from subagent_hud.storage.tail import LONG_LINE, StartOver, first_records, stamp_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import BinaryIO

    from subagent_hud.fields import Json
    from subagent_hud.storage.tail import Tail

DAY = 86400
LATEST_THREADS = """
    SELECT id FROM threads WHERE cwd = ? AND NOT archived AND source NOT LIKE '%subagent%'
    ORDER BY updated_at DESC LIMIT 20
"""


def born_at(id: str) -> float | None:
    """Ids are UUIDv7, which begin with their time."""
    try:
        return int(id[:8] + id[9:13], 16) / 1000 if id[14:15] == "7" and id[:8].isalnum() and id < "1" else None
    except ValueError:
        return None


def thread_id(path: str) -> str:
    name = os.path.basename(path)
    return name.partition(".")[0][-36:] if name.startswith("rollout-") else ""


def source_of(path: str) -> Source:
    return Source("codex", path, thread_id(path), modified_at(path))


class Shelves:
    """The folders that a session's rollouts can be in. Each is listed once."""

    def __init__(self, root_rollout: str) -> None:
        self.own = os.path.dirname(root_rollout)
        up = "/.." if os.path.basename(self.own) == "archived_sessions" else "/../../../.."
        self.home = os.path.abspath(self.own + up)
        self._listings: dict[str, dict[str, str]] = {}

    def around(self, at: float | None) -> list[str]:
        """Folders are named for the local day, which can be a day off."""
        days = [time.strftime("%Y/%m/%d", time.gmtime(at + shift)) for shift in (0, -DAY, DAY)] if at else []
        return list(dict.fromkeys([self.own, *[f"{self.home}/sessions/{day}" for day in days]]))

    def listing(self, folder: str) -> dict[str, str]:
        if folder not in self._listings:  # a plain file comes last and so wins over a compressed one
            names = sorted(list_folder(folder), key=lambda name: (thread_id(name), not name.endswith(".zst")))
            self._listings[folder] = {thread_id(n): f"{folder}/{n}" for n in names if n.endswith((".jsonl", ".zst"))}
        return self._listings[folder]

    def find(self, id: str) -> str | None:
        folders = (*self.around(born_at(id)), f"{self.home}/archived_sessions")
        return next((self.listing(folder)[id] for folder in folders if id and id in self.listing(folder)), None)


def sessions(folder: str | None, since: float) -> Iterator[Source]:
    indexed = _indexed(folder) if folder else None
    if indexed is not None:
        yield from indexed
        return
    paths = dated_entries(os.path.join(home("codex"), "sessions"), MOST_PEEKED if folder else None)
    for source in map(source_of, paths):
        if source.id and source.modified_at >= since and (not folder or session_meta(source.path).get("cwd") == folder):
            yield source


def _indexed(folder: str) -> list[Source] | None:
    """One folder's latest threads, from Codex's own database. None if that cannot be read."""
    from subagent_hud.storage.database import Database

    names = [name for name in list_folder(home("codex")) if name.startswith("state_") and name.endswith(".sqlite")]
    try:
        with Database(os.path.join(home("codex"), max(names, key=lambda n: (len(n), n), default=""))) as database:
            ids = [text(id) for (id,) in database.rows(LATEST_THREADS, folder)]
    except OSError:
        return None
    shelves = Shelves(os.path.join(home("codex"), "archived_sessions", ""))
    return [source_of(path) for path in map(shelves.find, ids) if path]


def session_meta(path: str) -> Json:
    if not path.endswith(".zst"):
        return obj(next(first_records(path, 1), {}).get("payload"))
    try:
        with _decompressed(path) as stream:
            return obj(parse_object(stream.readline(LONG_LINE)).get("payload"))
    except OSError:
        return {}


def compressed_batches(tail: Tail, path: str, marks: Json) -> Iterator[list[bytes]]:
    """Read whole, once: Codex expands a rollout before it appends to it."""
    stamp = stamp_of(path)
    if "compressed" not in marks:
        with _decompressed(path) as stream:
            yield from tail.split(stream)
        marks["compressed"], tail.moved = stamp, True
    elif marks["compressed"] != stamp:
        raise StartOver


def _decompressed(path: str) -> BinaryIO:
    import zstandard

    class Stream(io.RawIOBase):
        reader = zstandard.ZstdDecompressor().stream_reader(open_regular(path), read_across_frames=True)

        def readable(self) -> bool:
            return True

        def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
            try:
                return self.reader.readinto(buffer)
            except zstandard.ZstdError as error:
                raise OSError(0, str(error), path) from None

        def close(self) -> None:
            self.reader.close()  # type: ignore[no-untyped-call]

    return io.BufferedReader(Stream())
