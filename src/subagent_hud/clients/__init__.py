"""The clients, and how to tell them apart without importing their readers."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subagent_hud.clients.base import Client
    from subagent_hud.fields import Json

# Where each client keeps its files: a variable, what lies below it, and the default.
HOMES = {
    "claude": ("CLAUDE_CONFIG_DIR", "", "~/.claude"),
}
HOSTS = "claude", "copilot", "kimi", "grok"  # those that can run a status line
RECORD_KEYS = frozenset({"type", "message", "role", "method", "payload", "payload_type", "parentUuid"})


def load(name: str) -> type[Client]:
    reader: type[Client] = __import__(f"{__name__}.{name}", fromlist=["Reader"]).Reader
    return reader


def home(name: str) -> str:
    variable, below, default = HOMES[name]
    base = os.environ.get(variable)
    return os.path.abspath(os.path.join(os.path.expanduser(base), below) if base else os.path.expanduser(default))


def is_record(value: Json) -> bool:
    """As opposed to a status line payload."""
    return not RECORD_KEYS.isdisjoint(value) or any(key.startswith("retained_") for key in value)


def client_of_payload(payload: Json) -> str:
    return "claude"


def client_of_record(record: Json) -> str | None:
    return None
