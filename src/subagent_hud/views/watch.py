"""`watch`: the report, live. Full-screen on a terminal; otherwise a frame or a snapshot for each change."""

import os
import time

import jiter
from rich.segment import Segment

from subagent_hud import HudError
from subagent_hud.agents.entry import RUNNING
from subagent_hud.clients.finding import find_source
from subagent_hud.fields import Json
from subagent_hud.once import StatusLine
from subagent_hud.options import Options
from subagent_hud.render.document import SCHEMA, document
from subagent_hud.render.text import Line, clean, join
from subagent_hud.settings.config import load_config
from subagent_hud.storage.cache import Cache
from subagent_hud.streams import complain
from subagent_hud.views.canvas import Canvas, Row
from subagent_hud.views.events import CHANGED, QUIT, RESIZED, Events
from subagent_hud.views.following import ActiveSessions, FolderFollower, Follower
from subagent_hud.views.report import Report
from subagent_hud.views.screens import AgentsScreen, Screen, SessionsScreen, session_lines

SPINS_PER_SECOND = 4
NOTICE_FOR, NOTICE_POLL = 6, 1  # seconds
RESIZE_POLL = 1  # Windows has no signal for it


def run(options: Options) -> None:
    config = load_config(Cache())
    feed: Follower | ActiveSessions
    if options.path == "-" or (options.path and options.sessions):
        raise HudError("watch follows files: give it a path, or --sessions, or neither")
    if options.sessions:
        feed = ActiveSessions(options, config)
    elif options.path or options.session:
        feed = Follower(find_source(options.path, options.client, options.session), options, config)
    else:
        feed = FolderFollower(options, config)
    show(feed, Canvas(options, config))


def show(feed: Follower | ActiveSessions, canvas: Canvas, until: float = float("inf")) -> None:
    """`until` is on time.monotonic()."""
    options = canvas.options
    interactive = canvas.console.is_terminal and not canvas.console.is_dumb_terminal and os.isatty(1)
    with Events() as events:
        if interactive and not (options.json or options.one_line or options.tmux):
            screen = SessionsScreen(canvas, feed) if isinstance(feed, ActiveSessions) else AgentsScreen(canvas, feed)
            FullScreen(screen, events).run(until)
        else:
            _stream(feed, canvas, events, until)


class FullScreen:
    def __init__(self, screen: Screen, events: Events) -> None:
        self.screens, self.events, self.canvas = [screen], events, screen.canvas
        self.notice: Line = []
        self.notice_until = 0.0

    def run(self, until: float) -> None:
        from subagent_hud.views.terminal import full_screen  # prompt_toolkit is slow to import

        with full_screen(self.canvas, self.events.queue.put) as terminal:
            rows: list[Row] = []
            happened: list[str] = []
            poll_at = 0.0
            while QUIT not in happened and time.monotonic() < until:
                stale = terminal.measure()
                for key in happened:
                    if key not in (CHANGED, RESIZED):
                        self._press(key)
                        rows = self._rows(terminal.height)  # the next key acts on what this one led to
                if CHANGED in happened or self.screens[-1].feed.behind or time.monotonic() >= poll_at:
                    self._update()
                    pause = NOTICE_POLL if time.monotonic() < self.notice_until else self.screens[-1].feed.poll_in()
                    stale, poll_at = True, time.monotonic() + pause
                rows = self._rows(terminal.height) if stale else rows
                frame = self._spin(rows) if self.canvas.config.motion else rows
                terminal.draw(frame)
                spin_in = (1 - time.monotonic() * SPINS_PER_SECOND % 1) / SPINS_PER_SECOND
                pause = min(min(poll_at, until) - time.monotonic(), RESIZE_POLL if frame is rows else spin_in)
                happened = self.events.wait(0 if self.screens[-1].feed.behind else pause)

    def _press(self, key: str) -> None:
        if key == "back" and len(self.screens) > 1:
            self.screens.pop()
            self._update()
        elif opened := self.screens[-1].press(key):
            self.screens.append(opened)
            self._update()

    def _update(self) -> None:
        screen = self.screens[-1]
        screen.update()
        self.events.watch(screen.feed.folders())
        for status, words in _take_notices(screen.feed, self.canvas.options, 1):
            self.notice = [(f"{self.canvas.look.glyph[status]} {words}", status)]
            self.notice_until = time.monotonic() + NOTICE_FOR

    def _rows(self, height: int) -> list[Row]:
        screen, room = self.screens[-1], max(height - 2, 1)
        body = (screen.rows(room) + [[]] * room)[:room]
        problem = [(clean(screen.feed.problem), "dim")] if isinstance(screen.feed, Follower) else []
        hints = [*screen.hints(), *[("esc", "back")] * (len(self.screens) > 1), ("q", "quit")]
        keys = join([[(key, "bold"), (f" {action}", "dim")] for key, action in hints], ("  ", ""))
        return [*body, *map(self.canvas.row, [self.notice if time.monotonic() < self.notice_until else problem, keys])]

    def _spin(self, rows: list[Row]) -> list[Row]:
        """Turns each running mark. Returns `rows` itself if there is none."""
        glyph = self.canvas.look.glyph
        (mark,) = self.canvas.row([(glyph[RUNNING], RUNNING)])
        turned = Segment(glyph["spinner"][int(time.monotonic() * SPINS_PER_SECOND) % len(glyph["spinner"])], mark.style)
        spun, found = list(rows), False
        for y, row in enumerate(rows):
            for x, segment in enumerate(row[:6]):
                if segment.text == mark.text and segment.style == mark.style:
                    spun[y], found = [*row[:x], turned, *row[x + 1 :]], True
        return spun if found else rows


def _stream(feed: Follower | ActiveSessions, canvas: Canvas, events: Events, until: float) -> None:
    options = canvas.options
    shown: object = None
    problem = ""
    while time.monotonic() < until:
        feed.update()
        events.watch(feed.folders())
        _take_notices(feed, options, 2)
        if isinstance(feed, Follower) and feed.problem != problem and (problem := feed.problem):
            complain(problem)
        content = _content(feed)
        if content is not None and (facts := _without_clocks(content)) != shown:
            shown = facts
            print_frame(feed, canvas)
        if QUIT in events.wait(0 if feed.behind else min(feed.poll_in(), until - time.monotonic())):
            return


def _content(feed: Follower | ActiveSessions) -> Json | None:
    if isinstance(feed, Follower):
        return document(feed.snapshot) if feed.snapshot else None
    snapshots = [follower.snapshot for follower in feed.active() if follower.snapshot]
    sessions = [document(snapshot) | {"folder": clean(snapshot.folder or "") or None} for snapshot in snapshots]
    return None if feed.behind else {"schema": SCHEMA, "sessions": sessions}


def _without_clocks(content: Json) -> object:
    if "sessions" in content:
        return list(map(_without_clocks, content["sessions"]))
    return content | {"agents": [agent | {"silent_s": None} for agent in content["agents"]]}


def print_frame(feed: Follower | ActiveSessions, canvas: Canvas) -> None:
    if canvas.options.json:
        print(jiter.to_json(_content(feed)).decode(), flush=True)
    elif isinstance(feed, ActiveSessions):
        canvas.print(
            map(canvas.row, [*(session_lines(feed.active(), canvas.look) or [[("No active sessions.", "dim")]]), []])
        )
    elif canvas.look.one_line:
        StatusLine(canvas.options).draw(feed.snapshot)
    elif feed.snapshot:
        canvas.print(map(canvas.row, [*Report(feed.snapshot, canvas.look).lines(), []]))


def _take_notices(feed: Follower | ActiveSessions, options: Options, descriptor: int) -> list[tuple[str, str]]:
    notices, feed.notices = feed.notices, []
    if notices and options.notify and os.isatty(descriptor):
        os.write(descriptor, f"\a\x1b]9;subagent-hud: {notices[-1][1]}\x1b\\".encode())
    return notices
