"""The default command: print the status line once, as a host's tick or for a path, a pipe or this folder."""

from __future__ import annotations

import os
import time

from subagent_hud import HudError, clients
from subagent_hud.clients.base import Host, Source
from subagent_hud.options import Options
from subagent_hud.render.look import Look
from subagent_hud.render.paint import guard_indent, paint, paint_tmux
from subagent_hud.render.status import status_lines
from subagent_hud.session import KEEP_ALL, Session
from subagent_hud.settings.config import load_config
from subagent_hud.storage.cache import Cache
from subagent_hud.storage.git import read_branch
from subagent_hud.streams import Input, complain, read_input, write_out

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subagent_hud.agents.snapshot import Snapshot

BUDGET = 0.15  # seconds of reading in one tick
USABLE_PATIENCE = 0.85  # of the host's; the rest is for starting and drawing


def run_once(arguments: list[str]) -> int:
    options = Options(arguments)
    try:
        piped = read_input(options)
        if piped and not options.path and (piped.payload is not None or piped.fault):
            _tick_or_say_so(options, piped)
        else:
            StatusLine(options).show(piped)
    except HudError as error:
        return complain(error)
    except KeyboardInterrupt:
        return 130
    return 0


def _tick_or_say_so(options: Options, piped: Input) -> None:
    try:
        payload = piped.payload or {}
        client = options.client or clients.client_of_payload(payload)
        StatusLine(options, clients.load(client).read_payload(payload)).tick(client, piped)
    except Exception as error:
        from subagent_hud.storage.last_error import record_error

        record_error(error)
        write_out(f"subagent-hud: {type(error).__name__}; run `subagent-hud doctor`"[: options.width or None] + "\n")


class StatusLine:
    def __init__(self, options: Options, host: Host | None = None) -> None:
        self.options, self.host, self.cache = options, host or Host(), Cache()
        self.started = time.monotonic()
        self.deadline = self.started + self.host.patience * USABLE_PATIENCE
        self.config = load_config(self.cache)
        self.keep = KEEP_ALL if options.all else self.config.finished_kept
        self.faults = [options.error, *self.config.problems]

    def tick(self, client: str, piped: Input) -> None:
        """Draws what it can, and names in one line what the user must mend."""
        options, host = self.options, self.host
        host.branch = host.branch or read_branch(host.folder)
        session = Session(host.source or Source(client), self.config, self.keep, self.cache if host.source else None)
        session.project = host.project
        snapshot = None
        if not host.source or self._catch_up(session):
            snapshot = session.snapshot(options.clock(), replay=bool(options.now), calling=True)
            session.save()
        elif options.json:
            snapshot = Session(Source(client), self.config, 0).snapshot(options.clock())
        self.faults += [piped.fault, *session.problems()]
        kept = ""
        if options.keep and not options.json:
            from subagent_hud.kept import kept_output

            kept, fault = kept_output(options.keep, piped, self.cache, self.deadline)
            self.faults.append(fault)
        self.draw(snapshot, tick=True, kept=kept)

    def show(self, piped: Input | None) -> None:
        from subagent_hud.opening import NO_SESSION, open_session

        options = self.options
        if session := open_session(options, piped, self.config, self.keep, self.cache):
            snapshot = session.snapshot(options.clock(), replay=bool(options.now))
            session.save()
            self.faults += session.problems()
            self.draw(snapshot)
        elif options.json:
            raise HudError(NO_SESSION)
        else:
            write_out("\n" if options.tmux else NO_SESSION + "\n")

    def _catch_up(self, session: Session) -> bool:
        """Whether the session is read to its end. A program that asks for JSON waits for the whole answer."""
        try:
            if session.refresh(float("inf") if self.options.json else self.started + BUDGET):
                return True
            if session.save():
                fault = f"catching up: {session.tail.progress:.0%}"
            elif session.refresh(self.deadline):
                return True
            else:
                fault = f"this session is too long to read without a cache: cannot write to {self.cache.folder}"
        except HudError as error:
            fault = str(error)
        self.faults.insert(0, fault)
        return False

    def draw(self, snapshot: Snapshot | None, *, tick: bool = False, kept: str = "") -> None:
        options, faults = self.options, [fault for fault in self.faults if fault]
        if options.json and snapshot:
            from subagent_hud.render.document import to_json

            write_out(to_json(snapshot, indent=2 if os.isatty(1) else None) + "\n")
            for fault in faults:
                complain(fault)
            return
        look = Look(self.config, options, self.host, folds=tick or options.tmux)
        colors = self.config.colors if options.colored(tick=tick) else None
        lines = status_lines(snapshot, self.host, look, faults, session_line=not kept)
        painted = [(paint_tmux if options.tmux else paint)(line, colors) for line in lines]
        if tick and not colors and not look.glyph["last"].isascii():
            painted = list(map(guard_indent, painted))
        if kept:
            painted = [" ".join([kept.partition("\n")[0], *painted])] if look.one_line else [kept, *painted]
        write_out("\n".join(painted) + "\n")
