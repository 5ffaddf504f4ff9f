"""From a command line to the session that it means, read to its end."""

from __future__ import annotations

from subagent_hud import HudError
from subagent_hud.clients.base import Source
from subagent_hud.clients.finding import find_source
from subagent_hud.session import Session

TYPE_CHECKING = False
if TYPE_CHECKING:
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
        session = Session(Source(options.client or piped.client(), id=options.session), config, keep)
        session.read_pipe(piped.stream())
        options.now = options.now or "last"
        return session
    source = find_source(options.path, options.client, options.session)
    if not source:
        return None
    session = Session(source, config, keep, cache)
    session.tail.on_batch = progress
    if not session.refresh():
        raise HudError(f"{source.path} keeps being rewritten")
    return session
