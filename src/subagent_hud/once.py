"""The default command: print the status line once, as a host's tick or for a path, a pipe or this folder."""

from __future__ import annotations

import os
import stat
import sys
import time

from subagent_hud import HudError, clients
from subagent_hud.clients.base import Host, Source
from subagent_hud.options import Options, write_out
from subagent_hud.render.look import Look
from subagent_hud.render.paint import paint, paint_tmux
from subagent_hud.render.status import status_lines
from subagent_hud.render.text import clean
from subagent_hud.session import KEEP_ALL, Session
from subagent_hud.settings.config import load_config
from subagent_hud.stdin import Input
from subagent_hud.storage.cache import Cache
from subagent_hud.storage.git import read_branch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subagent_hud.agents.snapshot import Snapshot
    from subagent_hud.settings.config import Config
    from subagent_hud.storage.tail import Progress

BUDGET = 0.15  # seconds of reading in one tick
SPARE = 0.2  # of the host's patience, for starting and drawing


def run_once(arguments: list[str]) -> int:
    options = Options(arguments)
    piped = Input(wait=options.path == "-") if _reads_stdin(options) else None
    if piped and not options.path and (piped.payload is not None or piped.fault):
        try:
            tick(options, piped)
        except Exception as error:
            _swallow(error, options)
        return 0
    try:
        if options.error:
            raise HudError(options.error)
        show(options, piped)
    except HudError as error:
        return fail(error)
    except KeyboardInterrupt:
        return 130
    return 0


def tick(options: Options, piped: Input) -> None:
    """Draws what it can, and names in one line what the user must mend."""
    started, cache, payload = time.monotonic(), Cache(), piped.payload or {}
    config = load_config(cache)
    name = options.client or clients.client_of_payload(payload)
    host = clients.load(name).read_payload(payload)
    host.branch = host.branch or read_branch(host.folder)
    faults = [piped.fault, options.error, *config.problems]
    session = Session(host.source or Source(name), config, keep(options, config), host.source and cache)
    session.project = host.project
    snapshot = None
    try:
        # A program that asks for JSON wants the whole answer, however long it takes.
        if not host.source or session.refresh(float("inf") if options.json else started + BUDGET):
            complete = True
        elif session.save():
            complete = False
            faults.insert(0, f"catching up{'...' if options.ascii else '…'} {session.tail.progress:.0%}")
        elif not (complete := session.refresh(started + host.patience * (1 - SPARE))):
            faults.insert(0, f"this session is too long to read without a cache: cannot write to {cache.folder}")
        if complete:
            snapshot = session.snapshot(options.clock(), replay=bool(options.now), calling=True)
            session.save()
    except HudError as error:
        faults.insert(0, str(error))
    faults += session.problems()

    kept = ""
    if options.keep and not options.json:
        from subagent_hud.kept import kept_output

        kept, fault = kept_output(options.keep, piped.head, payload, cache, started + host.patience - SPARE)
        faults.append(fault)
    if options.json and not snapshot:
        session = Session(Source(name), config, 0)
        snapshot = session.snapshot(options.clock())
    draw(options, config, host, snapshot, faults, tick=True, kept=kept)


def show(options: Options, piped: Input | None) -> None:
    cache = Cache()
    config = load_config(cache)
    session = open_session(options, piped, config, keep(options, config), cache)
    if session:
        snapshot = session.snapshot(options.clock(), replay=bool(options.now))
        session.save()
        draw(options, config, Host(), snapshot, [*config.problems, *session.problems()], tick=False)
    elif options.json:
        raise HudError(no_session_hint())
    else:
        write_out("\n" if options.tmux else no_session_hint() + "\n")


def open_session(
    options: Options, piped: Input | None, config: Config, keep: int, cache: Cache, report: Progress | None = None
) -> Session | None:
    """The session that the user means, read to its end. None if this folder has none."""
    if piped and (piped.record or options.path):
        if piped.fault or piped.payload is not None:
            raise HudError(piped.fault or "stdin holds no transcript records")
        name = options.client or clients.client_of_record(piped.record or {}) or "claude"
        session = Session(Source(name, id=options.session), config, keep)
        session.read_pipe(piped.stream())
        options.now = options.now or "last"
        return session

    from subagent_hud.clients.finding import find_source

    source = find_source(options.path, options.client, options.session)
    if not source:
        return None
    session = Session(source, config, keep, cache)
    session.tail.on_batch = report
    if not session.refresh():
        raise HudError(f"{source.path} keeps being rewritten")
    return session


def draw(
    options: Options,
    config: Config,
    host: Host,
    snapshot: Snapshot | None,
    faults: list[str],
    *,
    tick: bool,
    kept: str = "",
) -> None:
    faults = [fault for fault in faults if fault]
    if options.json and snapshot:
        from subagent_hud.render.document import to_json

        write_out(to_json(snapshot, indent=2 if os.isatty(1) else None) + "\n")
        for fault in faults:
            fail(fault)
        return
    look = Look(config, options, host, folds=tick or options.tmux)
    lines = status_lines(snapshot, host, look, faults, session_line=not kept)
    if options.tmux:
        painted = [paint_tmux(line, config.colors if options.colored() else None) for line in lines]
    else:
        painted = [paint(line, config.colors if options.colored(tick=tick) else None) for line in lines]
    if kept:
        painted = [" ".join([kept.partition("\n")[0], *painted])] if look.one_line else [kept, *painted]
    write_out("\n".join(painted) + "\n")


def keep(options: Options, config: Config) -> int:
    return KEEP_ALL if options.all else config.finished_kept


def no_session_hint() -> str:
    return "No session in this folder yet. Pass a transcript, or try `subagent-hud demo`."


def fail(error: object) -> int:
    print(f"subagent-hud: {clean(str(error))}", file=sys.stderr, flush=True)
    return 2


def _reads_stdin(options: Options) -> bool:
    if options.path or os.isatty(0):
        return options.path == "-"
    try:
        return not (options.tmux and stat.S_ISSOCK(os.fstat(0).st_mode))  # tmux's socket never says anything
    except OSError:
        return False


def _swallow(error: Exception, options: Options) -> None:
    from subagent_hud.storage.last_error import record_error

    record_error(error)
    message = f"subagent-hud: {type(error).__name__}; run `subagent-hud doctor`"
    write_out(message[: options.width or None] + "\n")
