"""Finding a session when no payload names it: from a path, an id, or the folder that we run in."""

from __future__ import annotations

import os

from subagent_hud import HudError, clients
from subagent_hud.storage.files import open_regular
from subagent_hud.storage.tail import first_records

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subagent_hud.clients.base import Source

# A file or folder name that only one client uses.
SIGNS = {
    "updates.jsonl": "grok",  # before Copilot's: a Grok session has an events.jsonl too
    "summary.json": "grok",
    "events.jsonl": "copilot",
    "wire.jsonl": "kimi",
    "state.json": "kimi",
    "session.jsonl": "muse",
    "opencode.db": "opencode",
}


def find_source(path: str, client: str = "", session_id: str = "") -> Source | None:
    if path:
        path = os.path.abspath(path)
        return clients.load(_client_of_path(path, client)).locate(path, session_id or None)
    if not session_id:
        return newest(all_sessions(client, os.getcwd()))
    matches = [source for source in all_sessions(client, None) if source.id == session_id]
    if not matches:
        raise HudError(f"no session has the id {session_id}")
    return max(matches, key=lambda source: source.modified_at)


def all_sessions(client: str, folder: str | None, since: float = 0) -> list[Source]:
    """Of one client, or of all that are installed. Newest first."""
    names = [name for name in clients.HOMES if client in ("", name) and clients.is_installed(name)]
    found = [source for name in names for source in clients.load(name).sessions(folder, since)]
    return sorted(found, key=lambda source: source.modified_at, reverse=True)


def newest(sources: list[Source]) -> Source | None:
    return next((source for source in sources if not clients.load(source.client).is_child(source)), None)


def _client_of_path(path: str, given: str) -> str:
    if os.path.isdir(path):
        inside = [client for name, client in SIGNS.items() if os.path.exists(os.path.join(path, name))]
        return given or (inside[0] if inside else "claude")
    try:
        with open_regular(path) as file:
            head = file.read(1 << 16)
    except OSError as error:
        raise HudError(f"cannot read {path}: {error.strerror}") from None
    if head.startswith(b"SQLite format 3"):
        return given or "opencode"
    if path.endswith(".zst"):
        return given or "codex"
    has_records = False
    for record in first_records(path, 100):
        has_records, recognised = True, clients.client_of_record(record)
        if recognised or "message" in record or "sessionId" in record:
            return given or recognised or "claude"
    is_being_written = head.lstrip().startswith(b"{") and len(head.strip().splitlines()) == 1
    if head.strip() and not has_records and not is_being_written:
        raise HudError(f"{path} is not a transcript: expected UTF-8 with one JSON object on each line")
    return given or SIGNS.get(os.path.basename(path), "claude")
