"""The latest batch, which is a run of agents whose lifetimes overlap: its timeline and its receipt."""

from collections import Counter

from subagent_hud.agents.entry import AGENT, COMPLETED, FAILED, IDLE, RUNNING, STOPPED, WAITING
from subagent_hud.agents.snapshot import Agent, Snapshot
from subagent_hud.render.look import Look
from subagent_hud.render.text import Line, amount, clean, duration, fit, join, join_within, plural, width_of

LONGEST_LABEL = 34
OUTCOMES = {COMPLETED: "done", FAILED: FAILED, STOPPED: STOPPED, IDLE: IDLE, RUNNING: RUNNING, WAITING: WAITING}


def latest_batch(snapshot: Snapshot) -> list[Agent]:
    batch: list[Agent] = []
    busy_until = 0.0
    timed = [agent for agent in snapshot.everyone if agent.entry.started_at]  # a workflow spans its phases
    for agent in timed:
        start, end = _lifetime(agent, snapshot)
        if start > busy_until:
            batch = []
        batch.append(agent)
        busy_until = max(busy_until, end)
    return [agent for agent in batch if agent.entry.kind == AGENT] if timed else snapshot.agents


def timeline(batch: list[Agent], snapshot: Snapshot, look: Look, most: int | None = None) -> list[Line]:
    """One bar for each agent, or for the `most` latest to end, and the axis."""
    start, span = _extent(batch, snapshot)
    if not span:
        return []
    if most and len(batch) > most:
        latest = set(sorted(batch, key=lambda agent: _lifetime(agent, snapshot)[1])[-most:])
        batch = [agent for agent in batch if agent in latest]
    names = Counter(agent.label for agent in batch)  # where a label is shared, the task tells agents apart
    labels = [
        clean(agent.label if names[agent.label] == 1 else agent.entry.description or agent.label) for agent in batch
    ]
    margin = min(max(width_of([(label, "")]) for label in labels), LONGEST_LABEL, look.width // 3)
    room = max(look.width - margin - 2, 1)
    lines = []
    for agent, label in zip(batch, labels, strict=True):
        first, last = (round((at - start) / span * room) for at in _lifetime(agent, snapshot))
        first = min(first, room - 1)
        name = fit([(label, "" if agent.live else "dim")], margin, look.glyph["ellipsis"])
        gap = " " * (margin - width_of(name) + 2 + first)
        lines.append([*name, (gap, ""), (look.glyph["bar"] * max(last - first, 1), agent.status)])
    total = f" {duration(span)}"
    axis = f"0s {look.glyph['rule'] * (room - len(total) - 3)}{total}"
    return [*lines, [(" " * (margin + 2), ""), (axis, "dim")]]


def receipt(batch: list[Agent], snapshot: Snapshot, look: Look) -> Line:
    """Such as `3 done in 8s · 21s of agent time (2.6× parallel) · 12 tool uses · 158k tokens`."""
    statuses, (_, span) = Counter(agent.status for agent in batch), _extent(batch, snapshot)
    outcome = join([[(f"{statuses[s]} {word}", s)] for s, word in OUTCOMES.items() if statuses[s]], (", ", ""))
    worked = sum(snapshot.elapsed(agent) or 0 for agent in batch)
    tools, tokens = sum(agent.tools for agent in batch), sum(agent.tokens for agent in batch)
    parts = {"outcome": outcome, "time": [], "tools": [], "tokens": []}
    if span:
        outcome.append((f" {'for' if statuses[RUNNING] or statuses[WAITING] else 'in'} {duration(span)}", ""))
    if span and len(batch) > 1:
        parts["time"] = [(f"{duration(worked)} of agent time ({worked / span:.1f}{look.glyph['times']} parallel)", "")]
    parts["tools"] = [(plural(tools, "tool use"), "")] if tools else []
    parts["tokens"] = [(f"{amount(tokens)} tokens", "")] if tokens else []
    return join_within(parts, look.dot, look.width, ("time", "tools", "tokens"))


def _lifetime(agent: Agent, snapshot: Snapshot) -> tuple[float, float]:
    start = agent.entry.started_at or 0
    return start, start + (snapshot.elapsed(agent) or 0)


def _extent(batch: list[Agent], snapshot: Snapshot) -> tuple[float, float]:
    """When it began, and how long it has taken."""
    lifetimes = [_lifetime(agent, snapshot) for agent in batch] or [(0, 0)]
    return lifetimes[0][0], max(end for _, end in lifetimes) - lifetimes[0][0]
