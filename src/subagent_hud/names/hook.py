"""Claude Code's PreToolUse hook: adds a name to a launch. It never blocks one, and never approves one."""

from __future__ import annotations

import os

import jiter

from subagent_hud.clients.claude.layout import settings_files
from subagent_hud.fields import obj, text
from subagent_hud.names.assign import assign
from subagent_hud.settings.config import load_config
from subagent_hud.storage.cache import Cache
from subagent_hud.storage.files import read_json
from subagent_hud.streams import Input, write_out

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subagent_hud.fields import Json

TEAMS = "CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS"
PATIENCE = 3  # seconds for other launches to get their names; the client allows the hook 5


def run_hook() -> int:
    try:
        if launch := _named_launch(Input().payload or {}):
            reply = {"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": launch}}
            write_out(jiter.to_json(reply).decode() + "\n")
    except Exception as error:
        from subagent_hud.storage.last_error import record_error

        record_error(error)
    return 0


def _named_launch(event: Json) -> Json | None:
    launch, session = obj(event.get("tool_input")), text(event.get("session_id"))
    project = os.environ.get("CLAUDE_PROJECT_DIR") or text(event.get("cwd")) or os.getcwd()
    if event.get("tool_name") not in ("Agent", "Task") or not launch or launch.get("name") or launch.get("resume"):
        return None
    turned_off = vars(load_config(Cache())).get("names") is False  # installing the hook is asking for names
    if turned_off or launch.get("team_name") or _teams_are_on(project):
        return None
    call_id = text(event.get("tool_use_id")) or os.urandom(8).hex()
    request = call_id, text(launch.get("subagent_type")), text(launch.get("description")), None
    return launch | {"name": assign(session, [request], set(), project, PATIENCE)[call_id]}


def _teams_are_on(project: str) -> bool:
    """A name would then turn the subagent into a teammate."""
    settings = map(read_json, settings_files(project).values())
    values = [os.environ.get(TEAMS), *[obj(content.get("env")).get(TEAMS) for content in settings]]
    return any(str(value or "").lower() not in ("", "0", "false", "no", "off") for value in values)
