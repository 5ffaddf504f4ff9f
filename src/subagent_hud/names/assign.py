"""Who has which name. Assignments are stored per session, so that every view and the hook agree for good."""

from __future__ import annotations

import os

import jiter

from subagent_hud.fields import obj, text
from subagent_hud.names.registry import load_registry
from subagent_hud.storage.files import lasting_name, own_folder, read_json, write_atomically
from subagent_hud.storage.lock import Lock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeAlias

    from subagent_hud.agents.snapshot import Snapshot

    Request: TypeAlias = tuple[str, str, str, str | None]  # agent id, type, task, the session that it started in

FORMAT = 1


def name_agents(snapshot: Snapshot, project: str, *, store: bool) -> dict[str, str]:
    """A name for each agent that has none, by id. Those that are stored are also noted in the entries."""
    entries = [agent.entry for agent in snapshot.agents if not agent.name]
    requests = [(entry.id, entry.type or "", entry.description or "", entry.born_in) for entry in entries]
    given = {agent.name.lower() for agent in snapshot.agents if agent.name}
    project = project or (snapshot.folder if os.path.isdir(snapshot.folder or "") else "") or os.getcwd()
    if store:
        try:
            names = assign(snapshot.id, requests, given, project)
        except OSError:
            pass  # drawing is repeatable, so names that cannot be stored still mostly hold
        else:
            for entry in entries:
                entry.themed_name = names[entry.id]
            return names
    return _draw({}, requests, given, project)


def assign(
    session: str, requests: list[Request], given: set[str], project: str, patience: float = 0.1
) -> dict[str, str]:
    """Raises OSError. No name is used twice in a session, since a finished agent can be resumed."""
    path = _path(session)
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    with Lock(os.path.join(os.path.dirname(path), "lock"), patience):
        stored = _read(path)
        inherited = {id: _read(_path(earlier)).get(id) for id, _, _, earlier in requests if earlier}
        names = _draw({id: name for id, name in inherited.items() if name} | stored, requests, given, project)
        if names != stored:
            write_atomically(path, jiter.to_json({"format": FORMAT, "names": names}))
    return names


def _draw(known: dict[str, str], requests: list[Request], given: set[str], project: str) -> dict[str, str]:
    names = dict(known)
    if new := [request for request in requests if request[0] not in names]:
        registry, taken = load_registry(project), given | {name.lower() for name in names.values()}
        for id, agent_type, task, _ in new:
            names[id] = registry.draw(id, agent_type, task, taken)
            taken.add(names[id].lower())
    return names


def _path(session: str) -> str:
    return os.path.join(own_folder("STATE"), "names", f"{lasting_name(session)}.json")


def _read(path: str) -> dict[str, str]:
    content = read_json(path)
    if content.get("format", FORMAT) != FORMAT:
        raise OSError(f"{path} was written by a newer release")
    return {id: name for id, name in obj(content.get("names")).items() if text(name)}
