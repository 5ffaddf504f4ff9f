"""Finding Claude Code sessions on disk."""

from __future__ import annotations

import os

from subagent_hud import HudError
from subagent_hud.clients import home
from subagent_hud.clients.base import Source
from subagent_hud.clients.claude.layout import Layout
from subagent_hud.clients.claude.strays import opening
from subagent_hud.fields import text
from subagent_hud.storage.files import list_folder, modified_at, read_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

LONGEST_SLUG = 200  # a longer one is cut and given a hash


def locate(path: str, session_id: str | None) -> Source:
    """From a transcript, a session's folder or a project's folder."""
    if os.path.isfile(path + ".jsonl") and os.path.isdir(path):
        path += ".jsonl"
    elif os.path.isdir(path):
        for source in sorted(_transcripts(path), key=lambda source: -source.modified_at):
            if source.id == session_id or not (session_id or may_be_teammate(source.path)):
                return source
        raise HudError(f"no session {session_id} in {path}" if session_id else f"no session in {path}")
    return Source("claude", path, Layout(path).id)


def sessions(folder: str | None, since: float) -> Iterator[Source]:
    projects, states = f"{home('claude')}/projects", f"{home('claude')}/sessions"
    slug = "".join(c if c.isascii() and c.isalnum() else "-" for c in folder or "")
    own_slugs = slug[:LONGEST_SLUG] if len(slug) > LONGEST_SLUG else f"{slug}--claude-worktrees-"
    # An open session can have been quiet for any length of time.
    open_ids = {text(read_json(f"{states}/{name}").get("sessionId")) for name in list_folder(states) if since}
    for name in list_folder(projects):
        if folder is None or name == slug or name.startswith(own_slugs):
            for source in _transcripts(f"{projects}/{name}"):
                if source.modified_at >= since or source.id in open_ids:
                    yield source


def moved(source: Source) -> Source:
    """Entering or leaving a worktree moves a session to another project's folder."""
    layout = Layout(source.path)
    if layout.home and not os.path.exists(source.path):
        for name in list_folder(projects := f"{layout.home}/projects"):
            if os.path.exists(path := f"{projects}/{name}/{layout.id}.jsonl"):
                return Source("claude", path, layout.id)
    return source


def may_be_teammate(path: str) -> bool:
    """A pane's transcript lies among the sessions, but belongs to its lead's."""
    record = opening(path)
    return not record or ("teamName" in record and record.get("agentName") not in (None, "team-lead"))


def _transcripts(project: str) -> Iterator[Source]:
    for name in list_folder(project):
        if name.endswith(".jsonl") and not name.startswith("agent-"):
            yield Source("claude", f"{project}/{name}", name[:-6], modified_at(f"{project}/{name}"))
