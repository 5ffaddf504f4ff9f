"""The session as of one moment. Every assumption is made here and never stored, so any later fact replaces it."""

from __future__ import annotations

from subagent_hud.agents.entry import (
    ABANDONED_AFTER,
    AGENT,
    COMPLETED,
    FAILED,
    IDLE,
    RUNNING,
    SHELL,
    STATUSES,
    STOPPED,
    WAITING,
    WORKFLOW,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from subagent_hud.agents.entry import AgentEntry, Time
    from subagent_hud.agents.map import AgentMap

WORKING, BLOCKED = "working", "blocked"
GRACE = 5  # seconds for the client to pass work on, or to report an ending


class Presence:
    """What a client's state files and processes say right now."""

    def __init__(
        self, calling: bool = False, processes: Sequence[tuple[float, bool | None]] = (), *, exited: bool = False
    ) -> None:
        """`processes` claim the session: when each started, and whether it lives, if that can be told."""
        living = [started_at for started_at, alive in processes if alive]
        unknown = [started_at for started_at, alive in processes if alive is None]
        is_over = exited or (processes and not unknown)
        self.alive = True if calling or living else False if is_over else None
        # A killed client leaves its claim behind, so of those that cannot be probed only the latest counts.
        self.started_at = min(living) if living else max(unknown, default=None)
        self.settled_at: dict[str, float] = {}  # as in AgentMap
        self.waiting: set[str] = set()  # entries that wait on the user; the main agent stands in for "someone"
        self.gone: set[str] = set()  # entries that the client no longer lists


class Agent:
    """An entry, with what follows from it at the snapshot's moment."""

    assumed = False
    silent_s: float | None = None
    themed_name: str | None = None

    def __init__(self, entry: AgentEntry) -> None:
        self.entry = entry
        self.status = entry.status
        self.ended_at = entry.ended_at
        self.active_at = entry.seen_at  # the last sign of it or of a descendant

    @property
    def live(self) -> bool:
        return self.status in (RUNNING, WAITING)

    @property
    def name(self) -> str | None:
        return self.entry.cast_name or self.entry.name or self.themed_name

    @property
    def label(self) -> str:
        return self.name or self.entry.type or "unknown"

    @property
    def model(self) -> str | None:
        return self.entry.model or self.entry.asked_model

    @property
    def tokens(self) -> int:
        report = self.entry.report
        return (report and report[0] >= (self.entry.worked_at or 0) and report[1]) or self.entry.tokens

    @property
    def tools(self) -> int:
        return max(self.entry.tools, self.entry.report[2] if self.entry.report else 0)

    @property
    def outcome(self) -> str | None:
        if self.assumed:
            return "probably finished" if self.status == COMPLETED else "probably stopped"
        reason = self.entry.endings[0][2] if self.entry.endings else None
        return reason or (self.status if self.status in (FAILED, STOPPED, IDLE) else None)

    @property
    def activity(self) -> tuple[str, str] | None:
        """The tool, if it is one, and the words for what it is doing."""
        entry = self.entry
        for _, tool, activity, _ in reversed(entry.in_flight):
            if activity is not None:
                return tool, activity
        step = (entry.todos and entry.todos[2]) or entry.intent
        return ("", step) if step else entry.last_activity

    def assume(self, status: str) -> None:
        self.status, self.assumed, self.ended_at = status, True, self.active_at


class Snapshot:
    def __init__(self, agents: AgentMap, presence: Presence, now: Time, client: str = "", id: str = "") -> None:
        """`now` is None to replay as of the last record."""
        self.client, self.id = client, id
        self.goal, self.folder, self.prompted_at = agents.goal, agents.folder, agents.prompted_at
        self.main = Agent(agents.main)
        self.by_id = {id: Agent(entry) for id, entry in agents.entries.items() if entry.spawned}
        everyone = [self.main, *self.by_id.values()]
        self.active_at = (
            max([max(one.active_at or 0, one.ended_at or 0, agents.evicted_until) for one in everyone]) or None
        )
        self.now = now or self.active_at or 0
        self.gone = presence.alive is False or (
            presence.alive is None and self.now - (self.active_at or self.now) >= ABANDONED_AFTER
        )

        self._pass_activity_up()
        for one in everyone:
            if not one.entry.finished:
                self._judge(one, agents, presence)
        self._close_silent_replies()
        if agents.main.id in presence.waiting and not self.gone:
            self.main.status = WAITING

        ordered = sorted(self.by_id.values(), key=lambda one: one.entry.started_at or self.now)
        self.everyone = [one for one in ordered if one.entry.kind != SHELL]  # whoever can have a row
        self.agents = [one for one in ordered if one.entry.kind == AGENT]
        self.workflows = [one for one in ordered if one.entry.kind == WORKFLOW]
        self.shells = sum([one.entry.kind == SHELL and one.live for one in ordered])
        self.counts = {"total": 0} | dict.fromkeys(STATUSES, 0) | agents.evicted
        for one in self.agents:
            self.counts[one.status] += 1
        self.counts["total"] = sum(self.counts.values())
        self.state = self._family_state(agents.evicted_until)

    @property
    def live_count(self) -> int:
        return self.counts[RUNNING] + self.counts[WAITING]

    def elapsed(self, agent: Agent) -> float | None:
        start, end = agent.entry.started_at, self.now if agent.live else agent.ended_at
        return None if start is None or end is None else max(end - start, 0)

    def above(self, agent: Agent) -> Agent | None:
        return self.by_id.get(agent.entry.parent_id or agent.entry.workflow_id or "")

    def _ancestors(self, agent: Agent) -> Iterator[Agent]:
        """Endless if parents form a cycle: callers stop at one that they have already updated."""
        parent = self.above(agent)
        while parent:
            yield parent
            parent = self.above(parent)

    def _pass_activity_up(self) -> None:
        for agent in self.by_id.values():
            if agent.entry.parent_id or agent.entry.workflow_id:
                at = max(agent.active_at or 0, agent.ended_at or 0)
                for ancestor in self._ancestors(agent):
                    if at <= (ancestor.active_at or 0):
                        break
                    ancestor.active_at = at

    def _judge(self, agent: Agent, agents: AgentMap, presence: Presence) -> None:
        entry = agent.entry
        last = agent.active_at or self.main.active_at  # one carried over from a cleared session may have no time
        workflow = self.by_id.get(entry.workflow_id) if entry.workflow_id else None
        looks_done = entry.replied or agent.status == IDLE
        if workflow and workflow.entry.finished and not entry.replied_finally:
            agent.assume(COMPLETED if workflow.status == COMPLETED else STOPPED)
            agent.assumed = workflow.status != STOPPED
        elif last is None:
            pass
        elif self.gone or entry.id in presence.gone or last < max(agents.cut_at or 0, presence.started_at or 0):
            agent.assume(COMPLETED if looks_done else STOPPED)
        elif agent.status == RUNNING and not entry.team:
            kind = WORKFLOW if workflow else entry.kind
            if last <= max(agents.settled_at.get(kind, 0), presence.settled_at.get(kind, 0)):
                agent.assume(STOPPED if entry.worked_at and not looks_done else COMPLETED)
        if agent.status == RUNNING:
            if entry.id in presence.waiting or any((at or 0) <= self.now for _, at in entry.questions):
                agent.status = WAITING
            if agent.active_at is not None:
                agent.silent_s = max(self.now - agent.active_at, 0)

    def _close_silent_replies(self) -> None:
        """An agent that gave its final reply and waits for no descendant has ended, notice or not."""
        live = [agent for agent in self.by_id.values() if agent.live]
        done = {agent for agent in live if agent.entry.replied_finally and (agent.silent_s or 0) >= GRACE}
        if not done:
            return
        awaited: set[Agent] = set()
        for agent in set(live) - done:
            for ancestor in self._ancestors(agent):
                if ancestor in awaited:
                    break
                awaited.add(ancestor)
        for agent in done - awaited:
            agent.assume(COMPLETED)
            agent.silent_s = None

    def _family_state(self, evicted_until: float) -> str:
        if self.main.status == WAITING or self.counts[WAITING]:
            return WAITING
        if (self.main.live and self.main.entry.worked_at) or any(one.live for one in self.everyone):
            return WORKING
        ended_at = max(evicted_until, *[one.ended_at or 0 for one in (self.main, *self.everyone)])
        if ended_at and self.now - ended_at < GRACE and not self.gone:
            return WORKING
        return BLOCKED if self.main.status == FAILED else IDLE
