"""Where each host keeps its status line setting, and what we remember about having changed it."""

import json
import os
from dataclasses import dataclass, field

from subagent_hud import HudError
from subagent_hud.clients import home
from subagent_hud.clients.claude.layout import settings_files
from subagent_hud.fields import Json
from subagent_hud.storage.files import lasting_name, own_folder, read_json, write_atomically

RECORD_FORMAT = 1


@dataclass(frozen=True)
class Slot:
    file: str
    keys: tuple[str, ...]
    interval_key: str | None
    fixed: Json = field(default_factory=dict)
    interval_with_kept: int = 1


SLOTS = {
    # Claude Code kills a run that outlasts the interval, so a kept command needs a longer one.
    "claude": Slot("settings.json", ("statusLine",), "refreshInterval", {"type": "command"}, interval_with_kept=3),
    "copilot": Slot("settings.json", ("statusLine",), "refreshInterval", {"type": "command"}),
    "kimi": Slot("tui.toml", ("status_line",), None),
    "grok": Slot("config.toml", ("ui", "status_line"), "refresh_interval", {"type": "command"}),
}


def scopes(client: str) -> dict[str, str]:
    """The settings files that apply in this folder, the strongest first."""
    if client != "claude":
        return {"user": os.path.join(home(client), SLOTS[client].file)}
    files = settings_files(os.getcwd())
    # In the home folder, the project's file is the user's.
    return {scope: path for scope, path in files.items() if scope == "user" or path != files["user"]}


def record_path(settings: str) -> str:
    return os.path.join(own_folder("STATE"), "installs", f"{lasting_name(settings)}.json")


def read_record(settings: str) -> Json:
    record = read_json(record_path(settings))
    if record.get("format", RECORD_FORMAT) != RECORD_FORMAT:
        raise HudError(f"{record_path(settings)} was written by a newer release; upgrade subagent-hud")
    return record


def write_record(settings: str, record: Json) -> None:
    path = record_path(settings)
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    content = json.dumps({"format": RECORD_FORMAT, "settings": settings} | record, indent=2)
    write_atomically(path, content.encode())
