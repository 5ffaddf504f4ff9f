"""The session line. A segment is a function from what is known to its spans, or to none if it has nothing to say."""

from __future__ import annotations

import time

from subagent_hud.agents.entry import RUNNING, WAITING
from subagent_hud.fields import base_name
from subagent_hud.render.text import clean, duration, fit, join, plural, width_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from subagent_hud.agents.snapshot import Snapshot
    from subagent_hud.clients.base import Host
    from subagent_hud.render.look import Look
    from subagent_hud.render.text import Line

HIGH, CRITICAL = 70, 90  # percent
GAUGE, LONGEST_NAME = 10, 32  # cells
LEAST_USEFUL_FIRST = (
    "step", "gauge", "cost", "persona", "branch", "shells", "limits", "folder",
    "goal", "todos", "model", "context", "mode",
)  # fmt: skip


class Facts:
    def __init__(self, snapshot: Snapshot | None, host: Host, look: Look) -> None:
        self.snapshot, self.host, self.look = snapshot, host, look
        self.dropped: set[str] = set()  # for lack of room: segments, and the `gauge` and `step` within two

    def name(self, text: str | None, style: str = "") -> Line:
        cleaned = clean((text or "")[:300])
        return fit([(cleaned, style)], LONGEST_NAME, self.look.glyph["ellipsis"]) if cleaned else []


def model(facts: Facts) -> Line:
    return facts.name(facts.host.model or (facts.snapshot and facts.snapshot.main.model) or "", "bold")


def folder(facts: Facts) -> Line:
    path = facts.host.folder or (facts.snapshot and facts.snapshot.folder) or ""
    return facts.name(base_name(path) or path)


def branch(facts: Facts) -> Line:
    return facts.name(facts.host.branch, "dim")


def persona(facts: Facts) -> Line:
    name = facts.host.persona or (facts.snapshot and facts.snapshot.main.name)
    return facts.name(f"@{name}", "accent") if name else []


def mode(facts: Facts) -> Line:
    return facts.name(facts.host.mode, "warning")


def context(facts: Facts) -> Line:
    if (used := facts.host.context) is None:
        return []
    used, glyph = min(used, 100), facts.look.glyph
    full, style = round(used / 100 * GAUGE), _pressure(used) or "completed"
    gauge = [(glyph["full"] * full, style), (glyph["empty"] * (GAUGE - full) + " ", "dim")]
    return [("ctx ", "dim"), *([] if "gauge" in facts.dropped else gauge), (f"{used:.0f}%", _pressure(used))]


def limits(facts: Facts) -> Line:
    now, windows = facts.snapshot.now if facts.snapshot else time.time(), []
    for label, used, resets_at in facts.host.limits:
        window = [(f"{label} ", "dim"), (f"{min(used, 999):.0f}%", _pressure(used))]
        if used >= HIGH and resets_at and resets_at > now:
            window.append((f" {facts.look.glyph['reset']} {duration(resets_at - now)}", "dim"))
        windows.append(window)
    return join(windows, facts.look.dot)


def cost(facts: Facts) -> Line:
    dollars = facts.host.cost or 0
    return [(f"${dollars:,.2f}", "")] if dollars >= 0.005 else []


def todos(facts: Facts) -> Line:
    done, total, step = (facts.snapshot and facts.snapshot.main.entry.todos) or (0, 0, None)
    if not total:
        return []
    line = [("todo ", "dim"), (f"{done}/{total}", "completed" if done == total else "")]
    return line if "step" in facts.dropped else join([line, facts.name(step, "dim")], (" ", ""))


def goal(facts: Facts) -> Line:
    return [("goal", "accent")] if facts.snapshot and facts.snapshot.goal else []


def shells(facts: Facts) -> Line:
    return [(plural(facts.snapshot.shells, "shell"), "")] if facts.snapshot and facts.snapshot.shells else []


def agents(facts: Facts) -> Line:
    if not facts.snapshot or facts.look.config.agents == "off":
        return []
    counts = facts.snapshot.counts
    live = [[(f"{counts[status]} {status}", status)] for status in (WAITING, RUNNING) if counts[status]]
    if facts.snapshot.state == WAITING and not counts[WAITING]:
        live.insert(0, [("waiting for you", WAITING)])
    return join([counter(facts.snapshot, facts.look), *live], facts.look.dot)


def counter(snapshot: Snapshot, look: Look) -> Line:
    total, live = snapshot.counts["total"], snapshot.live_count
    return [(f"{look.glyph['agents']} {total - live}/{total}", "accent" if live else "dim")] if total else []


def _pressure(percent: float) -> str:
    return "failed" if percent >= CRITICAL else "warning" if percent >= HIGH else ""


SEGMENTS: dict[str, Callable[[Facts], Line]] = {
    segment.__name__: segment
    for segment in (model, mode, folder, branch, persona, context, limits, cost, todos, goal, shells, agents)
}


def session_line(snapshot: Snapshot | None, host: Host, look: Look, width: int) -> Line:
    facts = Facts(snapshot, host, look)
    for next_to_drop in (*LEAST_USEFUL_FIRST, ""):
        line: Line = []
        previous = ""
        for name in look.config.segments:
            if name not in facts.dropped and (spans := SEGMENTS[name](facts)):
                line += [(" ", "") if (previous, name) == ("folder", "branch") else look.dot, *spans]
                previous = name
        if width_of(line[1:]) <= width:
            break
        facts.dropped.add(next_to_drop)
    return line[1:]
