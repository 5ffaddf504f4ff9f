"""Grok Build: a meta file for each agent in the root session, and a session folder of its own elsewhere."""

from __future__ import annotations

import os

from subagent_hud.agents.entry import AGENT, COMPLETED, FAILED, IDLE, MAIN, STOPPED, WORKFLOW
from subagent_hud.agents.snapshot import Presence
from subagent_hud.clients import home
from subagent_hud.clients.activity import describe_call, read_todos
from subagent_hud.clients.base import Client, Source
from subagent_hud.clients.grok.folders import (
    LOG,
    find,
    group_of,
    open_sessions,
    sessions,
    source_of,
    summary_of,
    working_folder,
)
from subagent_hud.clients.processes import pid_alive
from subagent_hud.clients.reasons import brief_reason
from subagent_hud.fields import count, moment, obj, objects, text
from subagent_hud.storage.files import digest, is_plain_name, list_folder, read_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from subagent_hud.agents.entry import AgentEntry, Time
    from subagent_hud.clients.base import Host
    from subagent_hud.fields import Json

ENDINGS = {
    "completed": COMPLETED, "complete": COMPLETED, "failed": FAILED, "error": FAILED,
    "cancelled": STOPPED, "interrupted": STOPPED,
}  # fmt: skip
APPROVED_WITHIN = 1.5  # seconds; calls that need no answer log a permission request too
MOST_BRIEFS = 100


class Reader(Client):
    name, title, color = "grok", "Grok", "red"

    @classmethod
    def locate(cls, path: str, session_id: str | None) -> Source:
        if os.path.basename(path) in (LOG, "events.jsonl", "summary.json"):
            path = os.path.dirname(path)
        return source_of(path) if os.path.isdir(path) else Source(cls.name, path)

    @classmethod
    def sessions(cls, folder: str | None, since: float = 0) -> Iterator[Source]:
        return sessions(folder, since)

    @classmethod
    def is_child(cls, source: Source) -> bool:
        summary = summary_of(source)
        return not summary or text(summary.get("session_kind")).startswith("subagent")

    @classmethod
    def read_payload(cls, payload: Json) -> Host:
        host, id = super().read_payload(payload), text(payload.get("session_id"))
        folder = os.path.dirname(text(payload.get("transcript_path")))  # absent throughout the first turn
        if not os.path.isdir(folder):
            folder = find(os.path.join(home(cls.name), "sessions"), group_of(host.folder), id)
        host.source = source_of(os.path.abspath(folder)) if folder else None
        host.rows, host.patience = 4, 10  # of five lines in all
        return host

    @property
    def folder(self) -> str:
        return os.path.dirname(self.source.path)

    def log_of(self, entry: AgentEntry) -> str | None:
        return f"{entry.notes['folder']}/{LOG}" if "folder" in entry.notes else super().log_of(entry)

    def discover(self) -> None:
        if not self.agents.folder and self.tail.changed(f"{self.folder}/summary.json", self.notes, "summary"):
            self.agents.folder = working_folder(summary := summary_of(self.source))
            self.agents.main.hint(model=summary.get("current_model_id"))
        for name, file, kind in (("subagents", "meta.json", AGENT), ("workflows", "state.json", WORKFLOW)):
            if self.tail.changed(folder := f"{self.folder}/{name}", self.notes, name):
                for id in sorted(list_folder(folder)):
                    if id not in self.agents and is_plain_name(id) and os.path.exists(f"{folder}/{id}/{file}"):
                        self.agents.spawn(id, None, kind)

    def follow(self, entry: AgentEntry) -> None:
        if entry.kind != MAIN and not is_plain_name(entry.id):
            return
        if entry.kind == WORKFLOW:
            if self.tail.changed(path := f"{self.folder}/workflows/{entry.id}/state.json", entry.notes, "state"):
                state = obj(read_json(path).get("state"))
                times = [moment(event.get("at")) for event in objects(state.get("history"))] or [None]
                entry.touch(times[0])
                self._workflow(entry, state, times[-1])
            return
        if entry.kind != MAIN:
            self._follow_meta(entry)
        super().follow(entry)
        if log := not entry.endings and self.log_of(entry):
            for lines in self.tail.batches(f"{os.path.dirname(log)}/events.jsonl", entry.notes, "events"):
                for event in self.tail.parse([line for line in lines if b"permission_re" in line or b"turn_" in line]):
                    entry.answer("")
                    if event.get("type") == "permission_requested":
                        entry.ask("", (moment(event.get("ts")) or 0) + APPROVED_WITHIN)

    def _follow_meta(self, entry: AgentEntry) -> None:
        if self.tail.changed(path := f"{self.folder}/subagents/{entry.id}/meta.json", entry.notes, "meta"):
            meta = read_json(path)
            self._describe(entry, meta, moment(meta.get("started_at")))
            entry.notes["brief"] = _brief(meta)
            entry.notes["group"] = group_of(text(meta.get("child_cwd")))
            if status := ENDINGS.get(text(meta.get("status"))):
                error = text(meta.get("error"))
                reason = brief_reason(error) if status == FAILED else ""
                entry.end(status, moment(meta.get("completed_at")), reason, late="process restart" in error)
        if "folder" not in entry.notes:
            root, own_group = os.path.split(os.path.dirname(self.folder))
            if folder := find(root, entry.notes.get("group") or own_group, entry.notes.get("session", entry.id)):
                entry.notes["folder"] = folder

    def read(self, record: Json, owner: AgentEntry) -> None:
        params = obj(record.get("params"))
        update, meta = obj(params.get("update")), obj(params.get("_meta"))
        kind, at = update.get("sessionUpdate"), moment(meta.get("agentTimestampMs")) or moment(record.get("timestamp"))
        if owner.kind == MAIN:
            self.notes["session"] = text(params.get("sessionId")) or self.logged_id
        elif not text(meta.get("eventId")).startswith(owner.notes.get("session", owner.id)) and "eventId" in meta:
            return  # a resumed agent's log opens with a copy of the old one's
        if count(meta.get("totalTokens")) and (at or 0) >= owner.notes.get("measured_at", 0):
            owner.tokens, owner.notes["measured_at"] = count(meta["totalTokens"]), at or 0

        if kind == "tool_call":
            self._call(update, owner, at)
        elif kind == "tool_call_update" and update.get("status") in ("completed", "failed"):
            output = [obj(block.get("content")) for block in objects(update.get("content"))]
            owner.result(at, text(update.get("toolCallId")), output, failed=update["status"] == "failed")
            if merged := obj(obj(update.get("rawOutput")).get("TodosUpdated")):  # the `plan` can lag behind
                owner.todos = read_todos(merged.get("todos"), "content")
        elif kind == "user_message_chunk":
            self.prompt(owner, at, [update.get("content")])
        elif kind == "agent_message_chunk":
            owner.reply(at, [update.get("content")])
        elif kind == "agent_thought_chunk":
            owner.touch(at)
        elif kind == "plan":
            owner.todos = read_todos(update.get("entries"), "content")
        elif kind == "turn_completed":
            self._turn_completed(update, owner, at)
        elif kind == "subagent_spawned" and (id := text(update.get("subagent_id"))):
            self._describe(self.agents.spawn(id, at), update, at)
        elif kind == "subagent_finished" and (id := text(update.get("subagent_id"))):
            # This count includes the calls that a resumed agent copied, so it serves only where there are no logs.
            tools = 0 if self.source.path else count(update.get("tool_calls"))
            self.agents[id].report_totals(at, count(update.get("tokens_used")), tools)
            if status := ENDINGS.get(text(update.get("status"))):
                self.agents[id].end(status, at, brief_reason(text(update.get("error"))) if status == FAILED else "")
        elif kind == "workflow_updated" and (id := text(update.get("run_id"))):
            self._workflow(self.agents.spawn(id, at, WORKFLOW), update, at)

    def _call(self, update: Json, owner: AgentEntry, at: Time) -> None:
        tool = text(obj(obj(update.get("_meta")).get("x.ai/tool")).get("name")) or text(update.get("title"))
        arguments = obj(update.get("rawInput"))
        owner.call(at, text(update.get("toolCallId")), tool, describe_call(tool, arguments))
        if tool == "spawn_subagent":
            owner.notes["briefs"] = (*owner.notes.get("briefs", ())[-MOST_BRIEFS:], (_brief(arguments), at or 0))

    def _turn_completed(self, update: Json, owner: AgentEntry, at: Time) -> None:
        if owner.kind == MAIN:
            owner.end(ENDINGS.get(text(update.get("stop_reason")), IDLE), at)
        elif update.get("stop_reason") == "end_turn":
            owner.reply(at, final=True)
        if "briefs" not in owner.notes:  # the sum includes descendants
            owner.tokens_total += count(obj(update.get("usage")).get("totalTokens"))

    def _describe(self, entry: AgentEntry, facts: Json, started_at: Time) -> None:
        entry.touch(started_at)
        entry.describe(
            type=facts.get("subagent_type"),
            description=facts.get("description"),
            asked_model=facts.get("effective_model_id") or facts.get("model"),
            workflow_id=facts.get("workflow_run_id"),
        )
        if session := text(facts.get("child_session_id")):
            entry.notes["session"] = session

    def _workflow(self, workflow: AgentEntry, state: Json, at: Time) -> None:
        workflow.describe(name=state.get("name"), description=state.get("objective"), phase=state.get("current_phase"))
        status = text(state.get("status"))
        if status == "active":
            workflow.work(at)
        elif status in ENDINGS or "paused" in status:
            workflow.end(ENDINGS.get(status, IDLE), at)
        for id in [text(member.get("agent_id")) for member in objects(state.get("agents"))]:
            if id in self.agents.entries:
                self.agents[id].workflow_id = workflow.id

    def conclude(self) -> None:
        """Every agent is recorded as the root's child. Its real parent made the latest call with the same brief."""
        entries = self.agents.entries.values()
        if not self.tail.moved or not any("briefs" in entry.notes for entry in entries):
            return
        calls: dict[bytes, list[tuple[float, str]]] = {}
        for caller in (self.agents.main, *entries):
            for brief, at in caller.notes.get("briefs", ()):
                calls.setdefault(brief, []).append((at, caller.id))
        for entry in entries:
            candidates = calls.get(entry.notes.get("brief", b""), [])
            earlier = [call for call in candidates if call[1] != entry.id and call[0] <= (entry.started_at or 0)]
            entry.hint(parent_id=max(earlier, default=(0, ""))[1])

    def presence(self, *, probe: bool, calling: bool) -> Presence:
        listed = open_sessions(f"{self.folder}/../../..") if self.source.path and self.source.id else None
        processes = []
        for session in listed or ():
            if session.get("session_id") == self.source.id:
                opened_at = moment(session.get("opened_at")) or 0
                processes.append((opened_at, pid_alive(self, count(session.get("pid")), opened_at) if probe else None))
        return Presence(calling, processes, exited=listed is not None and not processes)

    def folders(self) -> list[str]:
        live = [id for id, entry in self.agents.entries.items() if not entry.finished and is_plain_name(id)]
        own = [f"{self.folder}/{kind}/{id}" for id in ("", *live) for kind in ("subagents", "workflows")]
        return [*super().folders(), *own]


def _brief(facts: Json) -> bytes:
    return digest(f"{text(facts.get('description'))}\n{text(facts.get('prompt'))[:4000]}")
