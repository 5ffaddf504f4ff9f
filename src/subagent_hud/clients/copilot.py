"""GitHub Copilot CLI: one log, in which the main agent's events and all subagents' are interleaved."""

from __future__ import annotations

import os
import sys

from subagent_hud.agents.entry import COMPLETED, FAILED, IDLE, MAIN, STOPPED, count_todos
from subagent_hud.agents.snapshot import Presence
from subagent_hud.clients import home
from subagent_hud.clients.activity import describe_call, heading
from subagent_hud.clients.base import MOST_PEEKED, Client, Source
from subagent_hud.clients.reasons import brief_reason
from subagent_hud.fields import count, moment, number, obj, parse_object, text, total
from subagent_hud.storage.files import is_plain_name, list_folder, modified_at, read_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from subagent_hud.agents.entry import AgentEntry, Time
    from subagent_hud.clients.base import Host
    from subagent_hud.fields import Json

LOG = "events.jsonl"


class Reader(Client):
    name, title, color = "copilot", "Copilot", "magenta"
    skip = b'{"type":"system.message"', b'{"type":"hook.'

    @classmethod
    def locate(cls, path: str, session_id: str | None) -> Source:
        log = os.path.join(path, LOG) if os.path.isdir(path) else path
        return Source(cls.name, log, os.path.basename(os.path.dirname(log)), modified_at(log))

    @classmethod
    def sessions(cls, folder: str | None, since: float = 0) -> Iterator[Source]:
        root = os.path.join(home(cls.name), "session-state")
        logs = sorted([(modified_at(f"{root}/{id}/{LOG}"), id) for id in list_folder(root)], reverse=True)
        for at, id in logs[:MOST_PEEKED] if folder else logs:
            is_current = at and (at >= since or _pids(f"{root}/{id}"))
            if is_current and (folder is None or folder == _workspace(f"{root}/{id}")):
                yield Source(cls.name, f"{root}/{id}/{LOG}", id, at)

    @classmethod
    def read_payload(cls, payload: Json) -> Host:
        host, id = super().read_payload(payload), text(payload.get("session_id"))
        folder = text(payload.get("transcript_path")) or (is_plain_name(id) and f"{home(cls.name)}/session-state/{id}")
        if folder:
            folder = os.path.abspath(folder).removesuffix(os.sep + LOG)
            host.source = Source(cls.name, os.path.join(folder, LOG), os.path.basename(folder))
        shown = number(obj(payload.get("context_window")).get("current_context_used_percentage"))
        host.context = host.context if shown is None else shown
        host.width, host.patience = host.width or _tty_width(), 7
        return host

    def read(self, record: Json, owner: AgentEntry) -> None:
        kind, data, at = text(record.get("type")), obj(record.get("data")), moment(record.get("timestamp"))
        if kind in ("subagent.started", "subagent.completed", "subagent.failed"):
            agent_id = text(record.get("agentId"))
            id = text(data.get("toolCallId")) or agent_id  # keyed by the launching call, which every release gives
            if id and kind == "subagent.started":
                self._started(self.agents.link(id, agent_id or id), data, agent_id, at)
            elif id:
                self._ended(self.agents[id], kind, data, at)
            return
        if id := text(record.get("agentId")) or text(data.get("parentToolCallId")):  # 1.0.24 has only the latter
            owner = self.agents[id]
        if kind.startswith("tool.execution_"):
            self._tool(kind, data, owner, at)
        elif kind == "user.message":
            self.prompt(owner, at, data.get("content"), typed=not data.get("source"))
        elif kind == "assistant.message":
            owner.describe(model=data.get("model"), intent=heading(text(data.get("reasoningText"))))
            owner.reply(at, data.get("content"), final=not data.get("toolRequests"))
        elif kind == "assistant.turn_start" and owner.kind == MAIN:
            owner.work(at)
        elif kind == "assistant.turn_end":
            # A follow-up has no `subagent.completed` of its own.
            if owner.replied_finally and (owner.kind == MAIN or "answered" in owner.notes):
                owner.end(IDLE, at)
        elif kind == "session.usage_record":
            usage = obj(data.get("usage"))
            owner.describe(model=usage.get("model"))
            owner.use_tokens(total(usage, ("inputTokens", "outputTokens")), text(record.get("id")))
        elif kind == "subagent.configured":
            owner.notes["single_turn"] = data.get("multiTurn") is False
        elif kind in ("subagent.selected", "subagent.deselected") and owner.kind == MAIN:  # a persona, not a spawn
            owner.name = None
            owner.describe(name=kind == "subagent.selected" and (data.get("agentDisplayName") or data.get("agentName")))
        elif kind == "permission.requested":
            owner.ask(text(data.get("requestId")), at)
        elif kind == "permission.completed":
            owner.answer(text(data.get("requestId")))
        elif kind == "session.error":
            owner.end(FAILED, at, brief_reason(text(data.get("message"))))
        elif kind == "abort":  # subagents go on
            owner.end(STOPPED, at)
        elif kind == "system.notification":
            notice = obj(data.get("kind"))
            if notice.get("type") == "agent_completed" and (id := text(notice.get("agentId"))) in self.agents:
                self.agents[id].end(FAILED if notice.get("status") == "failed" else COMPLETED, at, late=True)
        elif kind in ("session.start", "session.resume", "session.shutdown"):
            self._client_changed(kind, data, at)

    def _started(self, entry: AgentEntry, data: Json, agent_id: str, at: Time) -> None:
        self.agents.spawn(entry.id, at)
        entry.describe(type=data.get("agentType") or data.get("agentName"), asked_model=data.get("model"))
        entry.hint(parent_id=self.agents[parent].id if (parent := text(data.get("parentId"))) else None)
        if agent_id and "task" not in entry.notes:  # in 1.0.24 these two are generic
            entry.hint(name=data.get("agentDisplayName"), description=data.get("agentDescription"))
        entry.notes["stays"] = bool(agent_id) and data.get("executionMode") == "background"

    def _ended(self, entry: AgentEntry, kind: str, data: Json, at: Time) -> None:
        if kind == "subagent.failed":
            entry.end(FAILED, at, brief_reason(text(data.get("error"))))
        elif data.get("cancelled") is True:
            entry.end(STOPPED, at, late=(entry.seen_at or 0) < (self.agents.cut_at or 0))
        else:
            entry.end(IDLE if entry.notes.get("stays") and not entry.notes.get("single_turn") else COMPLETED, at)
        entry.notes["answered"] = True
        if not entry.tokens_total and "launches" not in entry.notes:  # this total includes descendants
            entry.tokens_total = count(data.get("totalTokens"))

    def _tool(self, kind: str, data: Json, owner: AgentEntry, at: Time) -> None:
        call_id, tool, arguments = text(data.get("toolCallId")), text(data.get("toolName")), obj(data.get("arguments"))
        if kind == "tool.execution_complete":
            output = obj(data.get("result")).get("content") or obj(data.get("error")).get("message")
            owner.result(at, call_id, output, failed=data.get("success") is False)
            owner.answer(call_id)
            owner.hint(model=data.get("model"))
        elif kind == "tool.execution_start":
            owner.call(at, call_id, tool, describe_call(tool, arguments))
            if tool == "report_intent":
                owner.describe(intent=arguments.get("intent"))
            elif tool == "ask_user":
                owner.ask(call_id, at)
            elif tool == "task" and call_id:  # only a hint: an unknown type never starts
                task, owner.notes["launches"] = self.agents[call_id], True
                task.describe(name=arguments.get("name"), description=arguments.get("description"))
                task.hint(parent_id=owner.id, type=arguments.get("agent_type"), asked_model=arguments.get("model"))
                task.notes["task"] = task.description or "", text(arguments.get("prompt"))[:100]

    def _client_changed(self, kind: str, data: Json, at: Time) -> None:
        context = obj(data.get("context"))
        self.agents.folder = text(context.get("cwd")) or self.agents.folder
        self.agents.main.hint(model=data.get("selectedModel"))
        self.notes["session"] = text(data.get("sessionId")) or self.logged_id
        self.notes["git_root"] = text(context.get("gitRoot")) or self.notes.get("git_root")
        self.notes["running_since"] = 0 if kind == "session.shutdown" else at
        if kind != "session.start" and data.get("alreadyInUse") is not True:
            self.agents.cut(at)
            for entry in self.agents.entries.values():
                if entry.status == IDLE:
                    entry.end(COMPLETED, at, late=True)

    def conclude(self) -> None:
        database = os.path.join(os.path.dirname(self.source.path), "session.db")
        if self.source.path and self.tail.database_changed(database, self.notes):
            self._read_todos(database)
        projects = [folder for folder in (self.agents.folder, self.notes.get("git_root")) if folder]
        if squads := [
            f"{p}/{name}" for p in projects for name in (".squad", ".ai-team") if os.path.isdir(f"{p}/{name}")
        ]:
            from subagent_hud.clients.squad import cast_agents

            cast_agents(self.agents.entries.values(), squads[0])

    def _read_todos(self, path: str) -> None:
        from subagent_hud.storage.database import Database

        try:
            with Database(path) as database:
                rows = database.rows("SELECT title, status FROM todos ORDER BY rowid")
                self.agents.main.todos = count_todos((text(title), text(status)) for title, status in rows)
        except OSError:  # it has no such table yet, or is being written, which changes it again
            self.agents.main.todos = self.agents.main.todos if os.path.exists(path) else None

    def presence(self, *, probe: bool, calling: bool) -> Presence:
        since = self.notes.get("running_since")
        if calling or since == 0 or not probe:
            return Presence(calling, exited=since == 0)
        from subagent_hud.clients.processes import pid_alive

        return Presence(calling, [(0, pid_alive(self, pid, since)) for pid in _pids(os.path.dirname(self.source.path))])


def _pids(folder: str) -> list[int]:
    parts = [name.split(".") for name in list_folder(folder) if name.startswith("inuse.")]
    return [int(part[1]) for part in parts if part[1].isdecimal()]


def _workspace(folder: str) -> str:
    """The `cwd` in a flat YAML file, which quotes it only when it must."""
    lines = read_bytes(f"{folder}/workspace.yaml", 8192).decode("utf-8-sig", "replace").splitlines()
    value = next((line[4:].strip() for line in lines if line.startswith("cwd:")), "")
    if value.startswith('"'):
        return text(parse_object(f'{{"cwd": {value}}}').get("cwd"))
    return value[1:-1].replace("''", "'") if value.startswith("'") else value


def _tty_width() -> int | None:
    """Copilot sets no COLUMNS, but leaves us its terminal."""
    try:
        with open("CONOUT$" if sys.platform == "win32" else "/dev/tty", "rb", buffering=0) as terminal:
            return max(os.get_terminal_size(terminal.fileno()).columns - 2, 0)
    except OSError:
        return None
