"""The status line: the session line, then the agents that matter most."""

from __future__ import annotations

from subagent_hud.agents.entry import AGENT, FAILED, RUNNING, WAITING
from subagent_hud.render import segments
from subagent_hud.render.rows import agent_cells, align, column_widths, indents, is_silent, nest, tool_call
from subagent_hud.render.text import clean, fit, join, width_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subagent_hud.agents.snapshot import Agent, Snapshot
    from subagent_hud.clients.base import Host
    from subagent_hud.render.look import Look
    from subagent_hud.render.rows import Cells
    from subagent_hud.render.text import Line

RECENT_TOOLS = 3


def status_lines(
    snapshot: Snapshot | None, host: Host, look: Look, faults: list[str], *, session_line: bool = True
) -> list[Line]:
    """`snapshot` is None while the agents are not known, which beats showing old ones as current."""
    more = f" (+{len(faults) - 1} more: run `subagent-hud doctor`)" if len(faults) > 1 else ""
    fault = [(clean(faults[0] + more), "dim")] if faults else []
    lines: list[Line] = []
    if look.one_line:
        lines.append(_one_line(snapshot, host, look, fault, session_line=session_line))
    else:
        if session_line:
            lines.append(segments.session_line(snapshot, host, look, look.width))
        elif snapshot and look.config.agents == "counter":
            lines.append(segments.agents(segments.Facts(snapshot, host, look)))
        if snapshot and look.config.main_row:
            lines.append(_main_row(snapshot, look))
        if snapshot and look.config.agents == "rows":
            lines += _agent_rows(snapshot, look)
        lines.append(fault)
    if session_line and not any(lines):
        lines = [[("no agents", "dim")]]  # given nothing, some hosts keep their previous line and stop calling
    return [fit(line, look.width, look.glyph["ellipsis"]) for line in lines if line]


def _agent_rows(snapshot: Snapshot, look: Look) -> list[Line]:
    chosen, left_out = _choose(snapshot, look)
    nested = nest(chosen, snapshot.above)
    rows = [
        _compact(agent_cells(agent, snapshot, look, indent), agent, look)
        for (agent, _), indent in zip(nested, indents([depth for _, depth in nested], look), strict=True)
    ]
    widths = column_widths(rows, look.config.columns, look.width, steady=snapshot.live_count > 0)
    return [*[align(row, widths, look) for row in rows], left_out and [("  +", "dim"), *left_out]]


def _compact(cells: Cells, agent: Agent, look: Look) -> Cells:
    """Without columns of their own, the role sits beside the name and to-dos beside the activity."""
    if "role" not in look.config.columns:
        cells["label"] = join([cells["label"], cells.get("role", [])], (" ", ""))
    if agent.live and "todos" not in look.config.columns:
        cells["activity"] = join([cells["activity"], cells.get("todos", [])], look.dot)
    return cells


def live_in_order(snapshot: Snapshot, look: Look) -> list[Agent]:
    """Families that need attention first, and otherwise in start order, so that rows do not jump."""
    live = [agent for agent in snapshot.everyone if agent.live]
    urgency: dict[Agent, int] = {}
    for agent in live:
        level = 2 if agent.status == WAITING else int(is_silent(agent, look))
        member: Agent | None = agent
        while member and level > urgency.get(member, 0):
            urgency[member], member = level, snapshot.above(member)
    live.sort(key=lambda agent: -urgency.get(agent, 0))
    return [agent for agent, _ in nest(live, snapshot.above)]


def _choose(snapshot: Snapshot, look: Look) -> tuple[list[Agent], Line]:
    """Who gets a row, and a count of those who do not."""
    live = live_in_order(snapshot, look)
    recent = _recently_finished(snapshot, look)
    if look.everything:
        return [*live, *[workflow for workflow in snapshot.workflows if not workflow.live], *recent], []

    failures = [agent for agent in recent if agent.status == FAILED]
    finished = [*failures, *[agent for agent in recent if agent.status != FAILED]][: look.config.finished_shown]
    room = look.rows
    if len(live) + len(finished) > room or len(failures) > len(finished):
        room -= 1  # for the count
    reserved = int(bool(failures and finished) and room > 1)
    shown = live[: room - reserved]
    finished = finished[: room - len(shown)]

    hidden = [agent.status for agent in live[len(shown) :] if agent.entry.kind == AGENT]
    hidden += [FAILED] * len(failures[len(finished) :])
    counts = [
        [(f"{hidden.count(status)} {status}", status)] for status in (WAITING, RUNNING, FAILED) if status in hidden
    ]
    if not hidden and len(recent) > len(finished) and len(shown) + len(finished) < look.rows:
        done = snapshot.counts["total"] - snapshot.live_count - len(finished)
        counts = [[(f"{done} done", "dim")]]
    shown += [agent for agent in recent if agent in finished]
    for workflow in snapshot.workflows:
        has_members = any(snapshot.above(agent) is workflow for agent in finished)
        if has_members and workflow not in shown and len(shown) + bool(counts) < look.rows:
            shown.append(workflow)
    return shown, join(counts, look.dot)


def _recently_finished(snapshot: Snapshot, look: Look) -> list[Agent]:
    """The latest first."""
    recent = [agent for agent in snapshot.agents[::-1] if not agent.live and not _has_folded(agent, snapshot, look)]
    return sorted(recent, key=lambda agent: agent.ended_at or 0, reverse=True)


def _has_folded(agent: Agent, snapshot: Snapshot, look: Look) -> bool:
    """A finished row stays until the user's next typed prompt, and for a while in any case."""
    ended_at = agent.ended_at
    if not look.folds or look.everything or ended_at is None:
        return False
    return (snapshot.prompted_at or 0) > ended_at and snapshot.now - ended_at >= look.config.fold_after


def _main_row(snapshot: Snapshot, look: Look) -> Line:
    main, parts = snapshot.main, []
    for _, tool, activity, returned in reversed(main.entry.calls):
        if activity is not None:
            call = tool_call(tool, activity)
            parts.append(call if main.live and not returned else [(text, "dim") for text, _ in call])
    return join([[("main", "bold" if main.live else "dim")], *parts[:RECENT_TOOLS]], look.dot) if parts else []


def _one_line(snapshot: Snapshot | None, host: Host, look: Look, fault: Line, *, session_line: bool) -> Line:
    """The session, then as many agents as fit: with their activity if all do. The latest failure comes first."""
    rows = []
    if snapshot and look.config.agents == "rows":
        failures = [agent for agent in _recently_finished(snapshot, look) if agent.status == FAILED]
        rows = [
            agent_cells(agent, snapshot, look) for agent in [*failures[:1], *live_in_order(snapshot, look)][: look.rows]
        ]
    share = min(width_of(fault) or sum([width_of(row["label"]) + 3 for row in rows]), look.width // 2)
    if session_line:
        line = segments.session_line(snapshot, host, look, look.width - share)
    else:
        line = segments.agents(segments.Facts(snapshot, host, look))
    if fault:
        return join([line, fault], look.dot)
    detailed = join([line, *[join([row["label"], row["activity"]], (" ", "")) for row in rows]], look.dot)
    if width_of(detailed) <= look.width:
        return detailed
    for row in rows:
        if width_of(longer := join([line, row["label"]], look.dot)) > look.width:
            break
        line = longer
    return line
