"""What `watch` shows and how it answers keys: the agents, one conversation, or the active sessions."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from subagent_hud.agents.entry import AGENT
from subagent_hud.clients.base import Host
from subagent_hud.render import segments
from subagent_hud.render.look import Look
from subagent_hud.render.rows import align
from subagent_hud.render.text import Line, clean, join, rough_duration, width_of
from subagent_hud.views.canvas import Canvas, Row
from subagent_hud.views.following import SLICE, ActiveSessions, Follower
from subagent_hud.views.report import Branch, Report, badge, family_state, project
from subagent_hud.views.timeline import timeline

if TYPE_CHECKING:
    from subagent_hud.render.rows import Cells
    from subagent_hud.views.conversation import Conversation

CURSOR_WIDTH = 2


class Screen:
    """A list with a cursor, which stays on its item when the list changes."""

    def __init__(self, canvas: Canvas, feed: Follower | ActiveSessions) -> None:
        self.canvas, self.look, self.feed = canvas, canvas.look, feed
        self.ids: list[str] = []
        self.chosen: str | None = None  # until a key is pressed, the cursor stays at the top
        self.top, self.page = 0, 1

    def update(self) -> None:
        self.feed.update()

    def rows(self, height: int) -> list[Row]:
        raise NotImplementedError

    def hints(self) -> list[tuple[str, str]]:
        return [(self.look.glyph["vertical keys"], "select"), ("enter", "open")]

    def press(self, key: str) -> Screen | None:
        """Returns a screen to open."""
        if self.ids and (step := self.step(key, len(self.ids))):
            self.chosen = self.ids[min(max(self.cursor + step, 0), len(self.ids) - 1)]
        return None

    def step(self, key: str, length: int) -> int:
        return {"up": -1, "down": 1, "pageup": -self.page, "pagedown": self.page, "home": -length, "end": length}.get(
            key, 0
        )

    @property
    def cursor(self) -> int:
        return self.ids.index(self.chosen) if self.chosen in self.ids else 0

    def scroll(self, room: int) -> slice:
        """The items in view. If some are not, one line of the room is left to say so."""
        self.page = max(room - (len(self.ids) > room), 1)
        self.top = max(min(self.top, self.cursor, len(self.ids) - self.page), self.cursor - self.page + 1, 0)
        return slice(self.top, self.top + self.page)

    def with_cursor(self, lines: list[Line]) -> list[Line]:
        pointer, cursor = (f"{self.look.glyph['cursor']} ", "accent"), self.cursor - self.top
        marked = [[pointer if index == cursor else ("  ", ""), *line] for index, line in enumerate(lines)]
        if len(lines) < len(self.ids):
            marked.append([(f"  {self.top + 1}-{self.top + len(lines)} of {len(self.ids)}", "dim")])
        return marked


class AgentsScreen(Screen):
    feed: Follower

    def __init__(self, canvas: Canvas, feed: Follower) -> None:
        super().__init__(canvas, feed)
        self.folded: set[str] = set()
        self.branches: list[Branch] = []

    def rows(self, height: int) -> list[Row]:
        snapshot = self.feed.snapshot
        if not snapshot:
            self.ids, self.branches = [], []
            return [self.canvas.row([(waiting_words(self.feed), "dim")])]
        report = Report(snapshot, self.look)
        self.branches = report.branches(live_first=True, folded=self.folded)
        self.ids = [branch.agent.entry.id for branch in self.branches]
        below: list[Line] = [[], report.receipt()] if report.batch and height > 8 else []
        room = height - 2 - len(below)
        bars = min(len(report.batch), max(room - len(self.ids), room // 3 if room > 20 else 0) - 2)
        if bars >= min(len(report.batch), 3) and (drawn := timeline(report.batch, snapshot, self.look, bars)):
            below, room = [[], *drawn, *below], room - len(drawn) - 1
        in_view = self.branches[self.scroll(room)]
        table = self.with_cursor(report.table(in_view, CURSOR_WIDTH, steady=snapshot.live_count > 0))
        return list(map(self.canvas.row, [report.header(), [], *(table or [[("No agents yet.", "dim")]]), *below]))

    def hints(self) -> list[tuple[str, str]]:
        select, open_ = super().hints()
        return [select, (self.look.glyph["sideways keys"], "fold"), open_]

    def press(self, key: str) -> Screen | None:
        if not self.branches or key not in ("left", "right", "open"):
            return super().press(key)
        index = self.cursor
        branch, id = self.branches[index], self.ids[index]
        self.chosen = id
        if key == "open" and branch.agent.entry.kind == AGENT:
            return ConversationScreen(self.canvas, self.feed, id)
        if key != "left" and id in self.folded:
            self.folded.remove(id)
        elif key != "right" and any(later.depth > branch.depth for later in self.branches[index + 1 : index + 2]):
            self.folded.add(id)
        elif key == "left" and branch.depth:
            self.chosen = next(b.agent.entry.id for b in self.branches[index::-1] if b.depth < branch.depth)
        return None


class ConversationScreen(Screen):
    feed: Follower

    def __init__(self, canvas: Canvas, feed: Follower, agent_id: str) -> None:
        super().__init__(canvas, feed)
        self.agent_id = agent_id
        self.conversation: Conversation | None = None
        self.following, self.length = True, 0

    def update(self) -> None:
        from subagent_hud.views.conversation import Conversation  # Markdown is slow to import

        self.feed.update()
        session = self.feed.session
        if session and self.feed.snapshot and self.agent_id in self.feed.snapshot.by_id:
            if not self.conversation or self.conversation.source is not session.source:
                self.conversation = Conversation(session, self.agent_id)
            self.feed.behind = not self.conversation.refresh(time.monotonic() + SLICE)

    def rows(self, height: int) -> list[Row]:
        head: list[Line] = []
        if snapshot := self.feed.snapshot:
            report, agent = Report(snapshot, self.look), snapshot.by_id.get(self.agent_id)
            head = [report.header(), *(report.table([Branch(agent, 0, "")]) if agent else [])]
        head.append([(self.look.glyph["rule"] * self.look.width, "dim")])
        body = self.conversation.rows(self.canvas) if self.conversation and not self.feed.behind else []
        self.page, self.length = max(height - len(head), 1), len(body)
        last = max(self.length - self.page, 0)
        self.top = last if self.following else min(self.top, last)
        return [*map(self.canvas.row, head), *body[self.top : self.top + self.page]]

    def hints(self) -> list[tuple[str, str]]:
        return [(self.look.glyph["vertical keys"], "scroll"), ("G", "following" if self.following else "follow")]

    def press(self, key: str) -> None:
        self.top = max(self.top + self.step(key, self.length), 0)
        self.following = self.top >= self.length - self.page


class SessionsScreen(Screen):
    feed: ActiveSessions

    def rows(self, height: int) -> list[Row]:
        followers = self.feed.active()
        self.ids = [follower.session.source.key for follower in followers if follower.session]
        table = self.with_cursor(session_lines(followers, self.look)[self.scroll(height - 2)])
        title = [("Active sessions", "bold"), (f" {len(followers)}", "dim")]
        return list(map(self.canvas.row, [title, [], *(table or [[("None right now.", "dim")]])]))

    def press(self, key: str) -> Screen | None:
        for follower in self.feed.active() if key == "open" and self.ids else ():
            if follower.session and follower.session.source.key == self.ids[self.cursor]:
                return AgentsScreen(self.canvas, Follower(follower.session.source, follower.options, follower.config))
        return super().press(key)


def waiting_words(follower: Follower) -> str:
    if not follower.session:
        return "Waiting for a session in this folder"
    return clean(follower.problem) or f"Reading: {follower.session.tail.progress:.0%}"


def session_lines(followers: list[Follower], look: Look) -> list[Line]:
    rows: list[Cells] = []
    for follower in followers:
        row = {"client": badge(follower.session.source.client) if follower.session else []}
        if snapshot := follower.snapshot:
            facts, quiet = segments.Facts(snapshot, Host(), look), snapshot.now - (snapshot.active_at or snapshot.now)
            row["project"] = project(facts)
            row["state"], row["agents"] = family_state(snapshot, look), segments.counter(snapshot, look)
            age = [(f"{rough_duration(quiet)} ago", "dim")] if quiet >= 60 else []
            row["more"] = join([segments.goal(facts), segments.todos(facts), age], look.dot)
        else:
            row["state"] = [(waiting_words(follower), "dim")]
        rows.append(row)
    columns = "client", "project", "state", "agents", "more"
    widths = {column: max([width_of(row.get(column, [])) for row in rows], default=0) for column in columns}
    widths["project"] = min(widths["project"], max(look.width - 48, 8))
    return [align(row, {column: size for column, size in widths.items() if size}, look) for row in rows]
