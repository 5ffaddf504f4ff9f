"""The report that `tree` prints and `watch` shows: a header, every agent in a tree, a timeline and a receipt."""

from collections.abc import Sequence
from typing import NamedTuple

from subagent_hud import clients
from subagent_hud.agents.entry import COMPLETED, FAILED, IDLE, RUNNING, WAITING, AgentEntry
from subagent_hud.agents.snapshot import BLOCKED, WORKING, Agent, Snapshot
from subagent_hud.clients.base import Host
from subagent_hud.render import segments
from subagent_hud.render.look import Look
from subagent_hud.render.rows import COLUMNS, agent_cells, align, column_widths, indents, nest
from subagent_hud.render.status import live_in_order
from subagent_hud.render.text import Line, clean, join_within, width_of
from subagent_hud.views.timeline import latest_batch, receipt, timeline

STATES = {
    WORKING: (RUNNING, "working"),
    WAITING: (WAITING, "waiting for you"),
    BLOCKED: (FAILED, "blocked"),
    IDLE: (IDLE, "idle"),
}


class Branch(NamedTuple):
    agent: Agent  # or a workflow, or a team
    depth: int
    indent: str
    hidden: int = 0  # descendants, while it is folded


class Report:
    def __init__(self, snapshot: Snapshot, look: Look) -> None:
        self.snapshot, self.look = snapshot, look
        models = {agent.model for agent in snapshot.agents if agent.model}
        self.shared_model = models.pop() if len(models) == 1 else None
        self.teams = _teams(snapshot)
        self.batch = latest_batch(snapshot)

    def lines(self) -> list[Line]:
        body = self.table(self.branches()) or [[("No agents yet.", "dim")]]
        below = [timeline(self.batch, self.snapshot, self.look), [self.receipt()] if self.batch else []]
        return [self.header(), [], *body, *[line for part in below if part for line in ([], *part)]]

    def header(self) -> Line:
        snapshot, look = self.snapshot, self.look
        facts = segments.Facts(snapshot, Host(), look)
        parts = {
            "folder": project(facts),
            "state": family_state(snapshot, look),
            "goal": segments.goal(facts),
            "agents": segments.counter(snapshot, look),
            "todos": segments.todos(facts),
            "shells": segments.shells(facts),
            "model": [(clean(self.shared_model), "dim")] if self.shared_model else [],
        }
        lead = [*badge(snapshot.client), (" ", "")]
        return lead + join_within(parts, look.dot, look.width - width_of(lead), ("shells", "todos", "model", "folder"))

    def above(self, agent: Agent) -> Agent | None:
        return self.snapshot.above(agent) or self.teams.get(agent.entry.team or "")

    def branches(self, *, live_first: bool = False, folded: Sequence[str] | set[str] = ()) -> list[Branch]:
        """In start order; or, for a screen that may not hold them all, live families and then the latest to end."""
        everyone = sorted([*self.teams.values(), *self.snapshot.everyone], key=self._started_at)
        nested = nest(everyone, self.above)
        if live_first:
            rank = {agent: index for index, agent in enumerate(live_in_order(self.snapshot, self.look))}
            families: list[list[tuple[Agent, int]]] = []
            for agent, depth in nested:
                families += [] if depth else [[]]
                families[-1].append((agent, depth))
            families.sort(key=lambda family: min((rank.get(a, len(rank)), -(a.ended_at or 0)) for a, _ in family))
            nested = [member for family in families for member in family]
        shown: list[Branch] = []
        for agent, depth in nested:
            if shown and shown[-1].agent.entry.id in folded and depth > shown[-1].depth:
                shown[-1] = shown[-1]._replace(hidden=shown[-1].hidden + 1)
            else:
                shown.append(Branch(agent, depth, ""))
        leads = indents([branch.depth for branch in shown], self.look)
        return [
            Branch(agent, depth, lead, hidden) for (agent, depth, _, hidden), lead in zip(shown, leads, strict=True)
        ]

    def table(self, branches: Sequence[Branch], margin: int = 0, *, steady: bool = False) -> list[Line]:
        rows = [agent_cells(branch.agent, self.snapshot, self.look, branch.indent) for branch in branches]
        for row, branch in zip(rows, branches, strict=True):
            if branch.hidden:
                row["label"].append((f" {self.look.glyph['folded']}{branch.hidden}", "accent"))
        columns = [column for column in COLUMNS if column != "model" or not self.shared_model]
        widths = column_widths(rows, columns, self.look.width - margin, steady=steady)
        return [align(row, widths, self.look) for row in rows]

    def receipt(self) -> Line:
        return receipt(self.batch, self.snapshot, self.look)

    def _started_at(self, agent: Agent) -> float:
        return agent.entry.started_at or self.snapshot.now


def badge(client: str) -> Line:
    reader = clients.load(client)
    return [(f" {reader.title} ", f"reverse {reader.color}")]


def project(facts: segments.Facts) -> Line:
    return [(text, "bold") for text, _ in segments.folder(facts)]


def family_state(snapshot: Snapshot, look: Look) -> Line:
    status, words = STATES[snapshot.state]
    return [(look.glyph[status], status), (f" {words}", status)]


def _teams(snapshot: Snapshot) -> dict[str, Agent]:
    """A team has no entry of its own, so one is made up from its members to draw as their branch."""
    members: dict[str, list[Agent]] = {}
    for agent in snapshot.agents:
        if agent.entry.team:
            members.setdefault(agent.entry.team, []).append(agent)
    teams = {}
    for name, team in members.items():
        entry = AgentEntry(name)
        entry.kind, entry.name, entry.description, entry.started_at = "team", "team", name, team[0].entry.started_at
        if not any(agent.live for agent in team):
            status = IDLE if any(agent.status == IDLE for agent in team) else COMPLETED
            entry.end(status, max(agent.ended_at or 0 for agent in team) or None)
        teams[name] = Agent(entry)
    return teams
