"""One agent as cells, and cells as aligned rows. The status line, `tree` and `watch` all draw with these."""

from __future__ import annotations

from subagent_hud.agents.entry import AGENT, COMPLETED, IDLE, RUNNING, WAITING
from subagent_hud.render.text import amount, clean, duration, fit, join, plural, rough_duration, short_model, width_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import TypeAlias

    from subagent_hud.agents.snapshot import Agent, Snapshot
    from subagent_hud.render.look import Look
    from subagent_hud.render.text import Line, Span

    Cells: TypeAlias = dict[str, Line]

COLUMNS = "label", "role", "type", "model", "task", "activity", "todos", "tools", "tokens", "clock"
GAP, DEEPEST_INDENT = 2, 4
RIGHT_ALIGNED = "tools", "tokens", "clock"
# For the columns that can be cut: the width below which another column goes first, and the widest.
ELASTIC = {
    "label": (19, 36),
    "role": (12, 20),
    "type": (15, 24),
    "model": (12, 24),
    "task": (24, 60),
    "activity": (24, 48),
}
LEAST_USEFUL_FIRST = "tools", "type", "model", "role", "tokens", "todos", "activity"
LONGEST_NEEDLESS_TOOL = 10  # a longer name is left out where the call describes itself
SQUEEZE = 9  # cells that may be cut from the rest to keep the activity
STEADY_ACTIVITY = 24  # a floor while rows change, so that the columns to its right do not jump with every tool


def is_silent(agent: Agent, look: Look) -> bool:
    return agent.status == RUNNING and (agent.silent_s or 0) >= look.config.silence


def mark(agent: Agent, look: Look) -> Span:
    if is_silent(agent, look):
        return look.glyph["silent"], "warning"
    return look.glyph["assumed" if agent.assumed else agent.status], agent.status


def activity(agent: Agent, look: Look) -> Line:
    if agent.status == WAITING:
        return [("waiting for you", WAITING)]
    if is_silent(agent, look):
        return [(f"no response for {rough_duration(agent.silent_s or 0)}", "warning")]
    if not agent.live:
        quiet = agent.status in (COMPLETED, IDLE)
        return _cell(agent.outcome, "dim" if quiet else agent.status)
    return tool_call(*agent.activity) if agent.activity else []


def tool_call(tool: str, words: str) -> Line:
    if tool and (words + " ").startswith(tool + " "):
        words = words.removeprefix(tool)
    elif words and len(tool) > LONGEST_NEEDLESS_TOOL:
        tool = ""
    return join([_cell(tool.removeprefix("mcp__").replace("__", "."), "accent"), _cell(words)], (" ", ""))


def agent_cells(agent: Agent, snapshot: Snapshot, look: Look, indent: str = "") -> Cells:
    entry, elapsed = agent.entry, snapshot.elapsed(agent)
    label = [(indent, "dim"), mark(agent, look), (" ", ""), (clean(agent.label), "bold" if agent.live else "")]
    cells = {
        "label": label,
        "task": _cell(entry.description, "" if agent.live else "dim"),
        "clock": _cell(None if elapsed is None else duration(elapsed), "dim"),
    }
    if entry.kind != AGENT:
        members = [member for member in snapshot.agents if entry.id in (member.entry.workflow_id, member.entry.team)]
        total = len(members) + entry.evicted_members
        progress = _cell(total and f"{total - sum([member.live for member in members])}/{total}")
        phase = _cell(entry.phase, "accent") if agent.status == RUNNING else activity(agent, look)
        label[-1] = clean(entry.name or entry.kind), label[-1][1]
        return cells | {
            "type": _cell(entry.name != entry.kind and entry.kind, "dim"),
            "activity": join([phase, progress], look.dot),
        }
    return cells | {
        "role": _cell(entry.role, "dim"),
        "type": _cell(agent.name and entry.type, "dim"),
        "model": _cell(agent.model and short_model(agent.model), "dim"),
        "activity": activity(agent, look),
        "todos": _cell(entry.todos and f"{entry.todos[0]}/{entry.todos[1]}", "dim"),
        "tools": _cell(agent.tools and plural(agent.tools, "tool"), "dim"),
        "tokens": _cell(agent.tokens and amount(agent.tokens), "dim"),
    }


def _cell(text: object, style: str = "") -> Line:
    cleaned = clean(text) if isinstance(text, str) else ""
    return [(cleaned, style)] if cleaned else []


def nest(agents: Sequence[Agent], above: Callable[[Agent], Agent | None]) -> list[tuple[Agent, int]]:
    """Children beneath their parents, with their depths, and otherwise in the order given."""
    present = set(agents)
    children: dict[Agent | None, list[Agent]] = {}
    for agent in agents:
        parent = above(agent)
        children.setdefault(parent if parent in present else None, []).append(agent)
    placed: dict[Agent, int] = {}
    for root in (*children.get(None, ()), *agents):  # those in a cycle of parents are reached only by the latter
        pending = [(root, 0)]
        while pending:
            agent, depth = pending.pop()
            if agent not in placed:
                placed[agent] = depth
                pending += [(child, depth + 1) for child in children.get(agent, ())[::-1]]
    return list(placed.items())


def indents(depths: Sequence[int], look: Look) -> list[str]:
    """The tree lines that lead to each row."""
    drawn = []
    continues: list[bool] = []  # for each level, whether a later row is at it
    for depth in reversed(depths):
        depth = min(depth, DEEPEST_INDENT)
        continues = (continues + [False] * depth)[:depth]
        trunks = "".join([f"{look.glyph['trunk']} " if more else "  " for more in continues[:-1]])
        drawn.append(f"{trunks}{look.glyph['branch' if continues[-1] else 'last']} " if depth else "")
        continues[-1:] = [True] * bool(depth)
    return drawn[::-1]


def column_widths(rows: Sequence[Cells], columns: Sequence[str], width: int, *, steady: bool) -> dict[str, int]:
    """Narrow panes lose whole columns, least useful first. What remains is cut, widest first."""
    widths = {}
    for column in columns:
        if size := max([width_of(row.get(column, [])) for row in rows], default=0):
            size = max(size, STEADY_ACTIVITY) if steady and column == "activity" else size
            widths[column] = min(size, ELASTIC[column][1]) if column in ELASTIC else size
    for column in LEAST_USEFUL_FIRST:
        wanted = sum([min(size, ELASTIC.get(name, (size,))[0]) + GAP for name, size in widths.items()]) - GAP
        if wanted <= width + (SQUEEZE if column == "activity" else 0):
            break
        widths.pop(column, None)
    elastic = [column for column in widths if column in ELASTIC]
    for _ in range(sum(widths.values()) + GAP * (len(widths) - 1) - width if elastic else 0):
        widest = max(elastic, key=lambda column: widths[column] / ELASTIC[column][0])
        widths[widest] = max(widths[widest] - 1, 1)
    return widths


def align(row: Cells, widths: dict[str, int], look: Look) -> Line:
    line: Line = []
    owed = 0  # spaces, written only if something follows them
    for column, size in widths.items():
        cell = fit(row.get(column, []), size, look.glyph["ellipsis"])
        slack = size - width_of(cell)
        before = slack if column in RIGHT_ALIGNED else 0
        if cell:
            line += [(" " * (owed + before), ""), *cell]
        owed = (slack - before if cell else owed + size) + GAP
    return line
