"""Squad's cast names. To Copilot its members are ordinary tasks, so they are matched against the project's roster."""

from __future__ import annotations

import os

from subagent_hud.fields import text
from subagent_hud.storage.files import read_bytes, read_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from subagent_hud.agents.entry import AgentEntry

LARGEST_ROSTER = 256 << 10


def cast_agents(entries: Iterable[AgentEntry], squad_folder: str) -> None:
    roster = _roster(squad_folder)
    for entry in entries:
        description, opening = entry.notes.get("task", ("", ""))
        before, colon, task = description.partition(":")
        prefix = _name(before) if colon else ""
        addressed = opening.strip().removeprefix("You are ").partition(",")[0] if "You are " in opening[:12] else ""
        names = _name(entry.name or ""), prefix, _name(addressed)
        member = next((roster[name] for name in names if name in roster), None)
        entry.cast_name = entry.role = None
        entry.describe(description=task.strip() if member and roster.get(prefix) == member else description)
        if member:
            entry.describe(cast_name=member[0], role=member[1])


def _name(words: str) -> str:
    """For comparing: without case, emoji or punctuation."""
    return "".join(filter(str.isalnum, words)).casefold()


def _roster(folder: str) -> dict[str, tuple[str, str]]:
    """The table under `## Members`: each name as it is spelt, and its role."""
    paths = [f"{folder}/team.md"]
    if team_root := text(read_json(f"{folder}/config.json").get("teamRoot")):
        root = os.path.join(os.path.dirname(folder), team_root)
        paths = [f"{root}/.squad/team.md", f"{root}/team.md", *paths]
    content = next(filter(None, [read_bytes(path, LARGEST_ROSTER) for path in paths]), b"")
    rows, in_members = [], False
    for line in map(str.strip, content.decode("utf-8-sig", "replace").splitlines()):
        if line.startswith("#"):
            in_members = _name(line) == "members"
        elif in_members and "|" in line:
            rows.append([cell.strip().strip("*`") for cell in line.strip("|").split("|")])
    columns = list(map(_name, rows[0])) if rows else []
    members = [dict(zip(columns, row, strict=False)) for row in rows[1:]]
    return {_name(m["name"]): (m["name"], m.get("role", "")) for m in members if _name(m.get("name", ""))}
