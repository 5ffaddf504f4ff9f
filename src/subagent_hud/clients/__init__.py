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
    "codex": ("CODEX_HOME", "", "~/.codex"),
    "copilot": ("COPILOT_HOME", "", "~/.copilot"),
    "kimi": ("KIMI_CODE_HOME", "", "~/.kimi-code"),
    "grok": ("GROK_HOME", "", "~/.grok"),
    "opencode": ("XDG_DATA_HOME", "opencode", "~/.local/share/opencode"),
    "muse": ("XDG_DATA_HOME", "muse", "~/.local/share/muse"),
}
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
    return not RECORD_KEYS.isdisjoint(value) or _is_muse_wrapper(value)


def is_installed(name: str) -> bool:
    return os.path.exists(home(name)) or (name == "opencode" and "OPENCODE_DB" in os.environ)


def client_of_payload(payload: Json) -> str:
    if "sessionId" in payload or "maxContextTokens" in payload:
        return "kimi"
    if "ai_used" in payload or "allow_all_enabled" in payload or "session-state" in str(payload.get("transcript_path")):
        return "copilot"
    return "grok" if "schema_version" in payload or "trigger" in payload else "claude"


def client_of_record(record: Json) -> str | None:
    """None for Claude Code's, which have the fewest marks and are the default."""
    if "payload_type" in record or _is_muse_wrapper(record):
        return "muse"
    if "payload" in record and "type" in record:
        return "codex"
    if "method" in record and "params" in record:
        return "grok"
    if "." in str(record.get("type")) and "data" in record:
        return "copilot"
    return "kimi" if "protocol_version" in record or ("." in str(record.get("type")) and "time" in record) else None


def _is_muse_wrapper(record: Json) -> bool:
    return any(key.startswith("retained_") for key in record)
