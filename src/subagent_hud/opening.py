"""From a command line to the session that it means, read to its end."""

from __future__ import annotations

import io

from subagent_hud import HudError
from subagent_hud.clients import client_of_record
from subagent_hud.clients.base import Source
from subagent_hud.clients.finding import find_source
from subagent_hud.fields import parse_object
from subagent_hud.render.text import plural
from subagent_hud.session import Session
from subagent_hud.streams import complain

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO

    from subagent_hud.options import Options
    from subagent_hud.settings.config import Config
    from subagent_hud.storage.cache import Cache
    from subagent_hud.storage.tail import Progress
    from subagent_hud.streams import Input

NO_SESSION = "No session in this folder yet. Pass a transcript, or try `subagent-hud demo`."


def open_session(
    options: Options, piped: Input | None, config: Config, keep: int, cache: Cache, progress: Progress | None = None
) -> Session | None:
    """None if nothing was named and this folder has no session."""
    if options.error:
        raise HudError(options.error)
    if piped and (piped.record or options.path):
        if piped.fault or piped.payload is not None:
            raise HudError(piped.fault or "stdin holds no transcript records")
        session = Session(Source(options.client or client_of_pipe(piped), id=options.session), config, keep)
        session.read_pipe(whole_pipe(piped))
        options.now = options.now or "last"
    elif source := find_source(options.path, options.client, options.session):
        session = Session(source, config, keep, cache)
        session.tail.on_batch = progress
        if not session.refresh():
            raise HudError(f"{source.path} keeps being rewritten")
    else:
        return None
    if session.tail.bad_lines:  # a tick does not say so, since its user cannot mend the client's log
        complain(f"skipped {plural(session.tail.bad_lines, 'line')} that could not be read as a JSON object")
    return session


def client_of_pipe(piped: Input) -> str:
    records = map(parse_object, piped.head.split(b"\n", 20)[:20])
    return next(filter(None, map(client_of_record, (piped.record or {}, *records))), "claude")


def whole_pipe(piped: Input) -> BinaryIO:
    """Standard input from its start, although its head has been read."""
    return io.BufferedReader(_Rejoined(piped.head), 1 << 16)


class _Rejoined(io.RawIOBase):
    def __init__(self, head: bytes) -> None:
        self.head, self.rest = io.BytesIO(head), io.FileIO(0, closefd=False)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self.head.readinto(buffer) or self.rest.readinto(buffer) or 0
