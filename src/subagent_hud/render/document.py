"""A snapshot as JSON. `settings.output_schema` describes it, and a test holds the two together."""

from __future__ import annotations

import jiter

from subagent_hud.fields import iso
from subagent_hud.render.text import clean

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subagent_hud.agents.entry import Todos
    from subagent_hud.agents.snapshot import Agent, Snapshot
    from subagent_hud.fields import Json

SCHEMA = 1


def to_json(snapshot: Snapshot, indent: int | None = None) -> str:
    return jiter.to_json(document(snapshot), indent=indent).decode()


def document(snapshot: Snapshot) -> Json:
    return {
        "schema": SCHEMA,
        "session": {
            "client": snapshot.client,
            "id": _text(snapshot.id),
            "state": snapshot.state,
            "goal": snapshot.goal,
            "todos": _todos(snapshot.main.entry.todos),
        },
        "counts": snapshot.counts,
        "workflows": [
            {"id": _text(run.entry.id), "name": _text(run.name), "phase": _text(run.entry.phase), "status": run.status}
            for run in snapshot.workflows
        ],
        "agents": [_agent(agent, snapshot) for agent in snapshot.agents],
    }


def _agent(agent: Agent, snapshot: Snapshot) -> Json:
    entry = agent.entry
    activity = agent.activity and agent.activity[1] if agent.live else agent.outcome
    return {
        "id": _text(entry.id),
        "parent_id": _text(entry.parent_id) if entry.parent_id in snapshot.by_id else None,
        "workflow_id": _text(entry.workflow_id),
        "team": _text(entry.team),
        "name": _text(agent.name),
        "role": _text(entry.role),
        "type": _text(entry.type) or "unknown",
        "model": _text(agent.model),
        "description": _text(entry.description),
        "status": agent.status,
        "assumed": agent.assumed,
        "silent_s": None if agent.silent_s is None else round(agent.silent_s, 1),
        "started_at": iso(entry.started_at),
        "ended_at": iso(agent.ended_at),
        "last_tool": _text(entry.calls[-1][1]) if entry.calls else None,
        "activity": _text(activity),
        "tools": agent.tools if agent.tools or entry.report or entry.worked_at else None,
        "tokens": agent.tokens or None,
        "tokens_total": entry.tokens_total or None,
        "todos": _todos(entry.todos),
    }


def _todos(todos: Todos | None) -> Json | None:
    return todos and {"done": todos[0], "total": todos[1], "current": _text(todos[2])}


def _text(text: str | None) -> str | None:
    """JSON is read on terminals too."""
    return (text and clean(text)) or None
