"""Finding Grok's session folders, which are grouped by working folder."""

from __future__ import annotations

import os

from subagent_hud.clients import home
from subagent_hud.clients.base import Source
from subagent_hud.fields import obj, parse_objects, text
from subagent_hud.storage.files import is_plain_name, list_folder, modified_at, read_bytes, read_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from subagent_hud.fields import Json

LOG = "updates.jsonl"
LONGEST_GROUP = 255  # a longer name is replaced by a hash
UNESCAPED = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~"


def source_of(folder: str) -> Source:
    log = os.path.join(folder, LOG)
    return Source("grok", log, os.path.basename(folder), modified_at(log))


def summary_of(source: Source) -> Json:
    return read_json(f"{os.path.dirname(source.path)}/summary.json")


def working_folder(summary: Json) -> str | None:
    return text(obj(summary.get("info")).get("cwd")) or None


def open_sessions(grok_home: str) -> list[Json] | None:
    """None if the list is missing or half written."""
    data = read_bytes(f"{grok_home}/active_sessions.json")
    return parse_objects(data) if data.rstrip().endswith(b"]") else None


def group_of(cwd: str) -> str:
    return "".join([chr(byte) if byte in UNESCAPED else f"%{byte:02X}" for byte in cwd.encode(errors="replace")])


def find(root: str, likely_group: str, id: str) -> str:
    """A session's folder, or nothing."""
    if not is_plain_name(id):
        return ""
    if likely_group.strip(".") and os.path.isdir(folder := f"{root}/{likely_group}/{id}"):
        return folder
    return next(filter(os.path.isdir, (f"{root}/{group}/{id}" for group in list_folder(root))), "")


def sessions(folder: str | None, since: float) -> Iterator[Source]:
    root, own_group = os.path.join(home("grok"), "sessions"), group_of(folder or "")
    open_ids = [session.get("session_id") for session in open_sessions(home("grok")) or ()]
    for group in [own_group] if folder and len(own_group) <= LONGEST_GROUP else list_folder(root):
        for id in list_folder(f"{root}/{group}"):
            source = source_of(f"{root}/{group}/{id}")
            is_current = source.modified_at and (source.modified_at >= since or id in open_ids)
            if is_current and (not folder or group == own_group or working_folder(summary_of(source)) == folder):
                yield source
