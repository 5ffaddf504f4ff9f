"""Kimi Code: a state file that lists the agents, and one log for each."""

from __future__ import annotations

import os

from subagent_hud.agents.entry import COMPLETED, FAILED, IDLE, MAIN, STOPPED
from subagent_hud.agents.snapshot import Presence
from subagent_hud.clients import home
from subagent_hud.clients.activity import describe_call, read_todos
from subagent_hud.clients.base import Client, Source, forget_oldest
from subagent_hud.clients.processes import pid_alive
from subagent_hud.clients.reasons import brief_reason
from subagent_hud.fields import count, moment, number, obj, prose, text, total
from subagent_hud.storage.files import digest, is_plain_name, list_folder, modified_at, read_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from subagent_hud.agents.entry import AgentEntry, Time
    from subagent_hud.clients.base import Host
    from subagent_hud.fields import Json

MAIN_LOG = "/agents/main/wire.jsonl"
USAGE = "inputOther", "inputCacheRead", "inputCacheCreation", "output"
ENDINGS = {
    "completed": COMPLETED, "failed": FAILED, "blocked": FAILED, "timed_out": FAILED,
    "cancelled": STOPPED, "killed": STOPPED, "lost": STOPPED,
}  # fmt: skip
MOST_BRIEFS = 200


class Reader(Client):
    name, title, color = "kimi", "Kimi", "blue"
    skip = tuple(
        b'{"type":"' + kind
        for kind in (b"profile.bind", b"tools.settled", b"tool_select.", b"llm.", b"context.append_message")
    )

    @classmethod
    def locate(cls, path: str, session_id: str | None) -> Source:
        for folder in (path, os.path.dirname(path), os.path.abspath(f"{path}/../../..")):
            if os.path.exists(f"{folder}/state.json") or os.path.exists(folder + MAIN_LOG):
                return _source(folder)
        return Source(cls.name, path)

    @classmethod
    def sessions(cls, folder: str | None, since: float = 0) -> Iterator[Source]:
        for group in _groups(folder):
            owns = [f"{group}/{id}" for id in list_folder(group)]
            cwds = (read_json(f"{own}/state.json").get("cwd") for own in owns)  # the same for a whole group
            if folder is None or folder == next(filter(None, cwds), None):
                for own, source in zip(owns, map(_source, owns), strict=True):
                    if source.modified_at and (source.modified_at >= since or list_folder(f"{own}/presence")):
                        yield source

    @classmethod
    def read_payload(cls, payload: Json) -> Host:
        host, id = super().read_payload(payload), text(payload.get("sessionId"))
        folders = (f"{group}/{id}" for group in _groups(host.folder) if is_plain_name(id))
        if folder := next(filter(os.path.isdir, folders), None):
            host.source = _source(folder)
        used = number(payload.get("contextUsage"))
        host.context, host.branch = used * 100 if used else None, text(payload.get("gitBranch"))
        # The line replaces Kimi's own, which shows the mode.
        host.mode = "plan" if payload.get("planMode") is True else text(payload.get("permissionMode"))
        host.one_line, host.patience, host.width = True, 0.3, host.width or 100
        return host

    @property
    def folder(self) -> str:
        return self.source.path.removesuffix(MAIN_LOG)

    def log_of(self, entry: AgentEntry) -> str | None:
        return f"{self.folder}/agents/{entry.id}/wire.jsonl" if is_plain_name(entry.id) else super().log_of(entry)

    def discover(self) -> None:
        if self.tail.changed(path := f"{self.folder}/state.json", self.notes, "state"):
            state = read_json(path)
            self.agents.folder = text(state.get("cwd")) or self.agents.folder
            for id, agent in obj(state.get("agents")).items():
                is_evicted = id not in self.agents.entries and id in self.agents
                if obj(agent).get("type") == "sub" and is_plain_name(id) and not is_evicted:
                    labels = obj(agent.get("labels"))  # the top-level parentAgentId is always `main`
                    parent = labels.get("parentAgentId") != "main" and labels.get("parentAgentId")
                    entry = self.agents.spawn(id, None)
                    entry.hint(parent_id=parent, type=labels.get("profileName"), name=labels.get("swarmItem"))

    def read(self, record: Json, owner: AgentEntry) -> None:
        kind, at = text(record.get("type")), moment(record.get("time"))
        if kind == "context.append_loop_event":
            self._step(obj(record.get("event")), owner, at)
        elif kind == "usage.record":
            owner.describe(model=record.get("model"))
            owner.use_tokens(total(record.get("usage"), USAGE))
        elif kind == "turn.prompt":
            self.prompt(owner, at, record.get("input"), typed=obj(record.get("origin")).get("kind") in ("user", None))
            owner.notes.setdefault("brief", digest(prose(record.get("input")).strip()))
        elif kind == "turn.ended":
            status = ENDINGS.get(text(record.get("reason")), COMPLETED)
            reason = brief_reason(text(obj(record.get("error")).get("message"))) if status == FAILED else ""
            owner.end(IDLE if (owner.kind, status) == (MAIN, COMPLETED) else status, at, reason)
        elif kind == "tools.update_store" and record.get("key") == "todo":
            owner.todos = read_todos(record.get("value"), "title")
        elif kind == "interaction.request":
            request = obj(record.get("request"))  # a call that awaits approval has no `tool.call` yet
            if tool := text(request.get("toolName")):
                owner.call(at, text(record.get("toolCallId")), tool, describe_call(tool, obj(request.get("display"))))
            owner.ask(text(record.get("id")), at)
        elif kind == "interaction.resolved":
            owner.answer(text(record.get("id")))
        elif kind.startswith("subagent.") and (id := text(record.get("subagentId"))):
            self._subagent(kind.removeprefix("subagent."), record, id, owner, at)
        elif kind == "task.terminated":
            info = obj(record.get("info"))
            if (status_name := text(info.get("status"))) in ENDINGS and (id := text(info.get("agentId"))):
                reason = "timed out" if status_name == "timed_out" else ""
                self.agents[id].end(
                    ENDINGS[status_name], moment(info.get("endedAt")) or at, reason, late=status_name == "lost"
                )

    def _step(self, event: Json, owner: AgentEntry, at: Time) -> None:
        kind, call_id = event.get("type"), text(event.get("toolCallId"))
        if kind == "tool.call":
            tool, arguments = text(event.get("name")), obj(event.get("args"))
            owner.call(at, call_id, tool, describe_call(tool, arguments))
            if tool == "Agent":  # 0.38 saves no `subagent.spawned`, so only the prompt leads to the description
                briefs = self.notes.setdefault("briefs", {})
                briefs[digest(text(arguments.get("prompt")).strip())] = text(arguments.get("description"))[:200]
                forget_oldest(briefs, MOST_BRIEFS)
        elif kind == "tool.result":
            result = obj(event.get("result"))
            owner.result(at, call_id, result.get("output"), failed=result.get("isError") is True)
        elif kind == "content.part" and obj(event.get("part")).get("type") == "text":
            owner.reply(at, event["part"].get("text"))
        else:
            owner.touch(at)

    def _subagent(self, event: str, record: Json, id: str, owner: AgentEntry, at: Time) -> None:
        if event == "spawned":  # again, with a new description, when it is resumed
            entry = self.agents.spawn(id, at, parent=owner)
            entry.describe(
                type=record.get("subagentName"), description=record.get("description"), asked_model=record.get("model")
            )
            entry.resume(at)
            self.notes.pop("briefs", None)
        elif event in ENDINGS:
            self.agents[id].end(ENDINGS[event], at, brief_reason(text(record.get("error"))))
            self.agents[id].report_totals(at, count(record.get("contextTokens")))

    def conclude(self) -> None:
        for entry in self.agents.entries.values() if "briefs" in self.notes else ():
            entry.hint(description=self.notes["briefs"].get(entry.notes.get("brief")))

    def presence(self, *, probe: bool, calling: bool) -> Presence:
        folder, processes = f"{self.folder}/presence", []
        for state in [read_json(f"{folder}/{name}") for name in list_folder(folder) if self.source.path]:
            started_at = moment(state.get("startedAt")) or 0
            is_here = probe and hasattr(os, "uname") and state.get("hostname") == os.uname().nodename
            processes.append((started_at, pid_alive(self, count(state.get("pid")), started_at) if is_here else None))
        return Presence(calling, processes, exited=bool(self.source.path) and not processes and os.path.isdir(folder))

    def folders(self) -> list[str]:
        return [*super().folders(), self.folder, f"{self.folder}/agents", f"{self.folder}/presence"]


def _source(folder: str) -> Source:
    return Source("kimi", folder + MAIN_LOG, os.path.basename(folder), modified_at(folder + MAIN_LOG))


def _groups(folder: str | None) -> list[str]:
    """The folders of sessions, one for each working folder. Those named like this one come first."""
    root, slug = os.path.join(home("kimi"), "sessions"), os.path.basename(folder or "").lower()
    return [f"{root}/{name}" for name in sorted(list_folder(root), key=lambda name: slug not in name)]
