"""Where Claude Code keeps a session's files, and its settings."""

from __future__ import annotations

import os

from subagent_hud.clients import home
from subagent_hud.fields import obj
from subagent_hud.storage.files import is_plain_name, read_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subagent_hud.fields import Json

META = ".meta.json"


class Layout:
    """Everything is found from the transcript's path: paths inside a copied session point elsewhere."""

    def __init__(self, transcript: str) -> None:
        self.project, name = os.path.split(transcript)
        self.id = name.rpartition(".")[0] or name
        self.folder = f"{self.project}/{self.id}"
        self.subagents = f"{self.folder}/subagents"
        above, projects = os.path.split(os.path.dirname(self.project))
        self.home = above if projects == "projects" else None
        self.states = f"{above}/sessions" if self.home else ""
        lists = [os.environ.get("CLAUDE_CODE_TASK_LIST_ID", ""), f"session-{self.id[:8]}", self.id]
        self.task_lists = [f"{above}/tasks/{name}" for name in lists if self.home and is_plain_name(name)]

    def agent_file(self, agent_id: str, workflow_id: str | None = None) -> str:
        """Without its suffix."""
        folder = f"{self.subagents}/workflows/{workflow_id}" if workflow_id else self.subagents
        return f"{folder}/agent-{agent_id}"


def settings_files(project: str) -> dict[str, str]:
    """By scope, the strongest first."""
    in_project = {"local": "settings.local.json", "project": "settings.json"} if project else {}
    files = {scope: os.path.join(project, ".claude", name) for scope, name in in_project.items()}
    return files | {"user": os.path.join(home("claude"), "settings.json")}


def winning_status_line(project: str) -> Json:
    """The `statusLine` setting that applies in a project."""
    for path in settings_files(project).values():
        if setting := obj(read_json(path).get("statusLine")):
            return setting
    return {}
