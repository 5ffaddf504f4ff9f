"""Muse Code. Written from descriptions of its logs, and never checked against the program."""

from __future__ import annotations

import os

from subagent_hud.agents.entry import COMPLETED, FAILED, IDLE, MAIN, STOPPED, WORKFLOW
from subagent_hud.agents.snapshot import Presence
from subagent_hud.clients import home
from subagent_hud.clients.activity import describe_call, read_todos
from subagent_hud.clients.base import MOST_PEEKED, Client, Source
from subagent_hud.clients.processes import any_locked, ran_here
from subagent_hud.clients.reasons import brief_reason
from subagent_hud.fields import first_line, moment, obj, objects, parse_object, text, total
from subagent_hud.storage.files import dated_entries, is_plain_name, modified_at
from subagent_hud.storage.tail import first_records

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from subagent_hud.agents.entry import AgentEntry, Time
    from subagent_hud.fields import Json

LOG = "session.jsonl"
METADATA, CONTROL = "runtime.session.metadata", "subagent.control."
USAGE = "input_tokens", "output_tokens"  # cached and reasoning tokens are inside these


class Reader(Client):
    name, title, color = "muse", "Muse", "bright_blue"

    @classmethod
    def locate(cls, path: str, session_id: str | None) -> Source:
        return _source(os.path.join(path, LOG) if os.path.isdir(path) else path)

    @classmethod
    def sessions(cls, folder: str | None, since: float = 0) -> Iterator[Source]:
        for path in dated_entries(os.path.join(home(cls.name), "sessions"), MOST_PEEKED if folder else None):
            source = _source(os.path.join(path, LOG))
            if source.modified_at and source.modified_at >= since and (not folder or _workspace(source) == folder):
                yield source

    @classmethod
    def is_child(cls, source: Source) -> bool:
        """A child's approvals can get a top-level folder, which names no workspace."""
        return not _workspace(source)

    def log_of(self, entry: AgentEntry) -> str | None:
        if "session" in entry.notes:
            return f"{os.path.dirname(self.source.path)}/subagent/{entry.notes['session']}/{LOG}"
        return super().log_of(entry)

    def follow(self, entry: AgentEntry) -> None:
        super().follow(entry)
        if "session" in entry.notes and not entry.endings:
            approvals = f"{os.path.dirname(os.path.dirname(self.source.path))}/{entry.notes['session']}/{LOG}"
            for record in self.tail.records(approvals, entry.notes, "approvals"):
                if obj(record.get("payload")).get("kind") == "approval":
                    self.read(record, entry)

    def read(self, record: Json, owner: AgentEntry) -> None:
        kind, payload, at = (
            text(record.get("payload_type")),
            obj(record.get("payload")),
            moment(record.get("recorded_at")),
        )
        facts, event = obj(payload.get("record")), obj(payload.get("event"))
        if owner.kind == MAIN and kind:
            self.notes["session"] = self.logged_id or text(obj(record.get("stream")).get("id"))
            self.notes["ended"] = kind.endswith("session.end")
            if self.notes["ended"]:
                self.agents.cut(at)
        if kind == METADATA and owner.kind == MAIN:
            self.agents.folder = text(facts.get("workspace_root")) or self.agents.folder
        elif kind.startswith(CONTROL) and (id := text(facts.get("subagent_id"))):
            self._control(kind.removeprefix(CONTROL), id, facts, owner, at)
        elif payload.get("kind") == "run":  # `task` records reuse the same event kinds for each tool and model call
            self._run(event, owner, at)
        elif payload.get("kind") == "approval":
            owner.answer("approval")
            phase = event.get("presentation_phase", "shown" if event.get("kind") == "requested" else None)
            if phase not in (None, "automated_reviewing") and event.get("kind") != "decision_applied":
                owner.ask("approval", at)

    def _control(self, kind: str, id: str, facts: Json, owner: AgentEntry, at: Time) -> None:
        entry = self.agents[id]
        if kind == "spawn_accepted":
            self.agents.spawn(id, at, parent=owner)
            parent = text(obj(facts.get("agent_lineage_admission")).get("immediate_parent_agent_id"))
            role, path = text(facts.get("role")), text(facts.get("agent_path")).split("/")
            entry.describe(
                type=role if " " not in role else path[-2] if len(path) > 2 else "",  # a role may be free text
                role=" " in role and role,
                description=first_line(text(facts.get("objective"))),
                parent_id=parent != id and parent in self.agents and parent,
            )
        elif kind == "child_session_bound" and is_plain_name(session := text(facts.get("child_session_id"))):
            entry.notes["session"] = session
        elif kind == "runtime_observed" and not self.source.path:
            entry.tokens_total = total(facts.get("usage"), USAGE)
        elif kind == "result_ready":
            error = text(facts.get("error_kind")).replace("_", " ")
            status = COMPLETED if not facts.get("error_kind") else STOPPED if "cancel" in error.lower() else FAILED
            entry.end(status, at, brief_reason(error) if status == FAILED else "")

    def _run(self, event: Json, owner: AgentEntry, at: Time) -> None:
        kind = event.get("kind")
        if kind == "started":
            self.prompt(owner, at, event.get("prompt"))
        elif kind == "model_completed":
            owner.touch(at)
            owner.describe(model=event.get("model"))
            owner.use_tokens(total(event.get("usage"), USAGE))
        elif kind == "assistant_tool_calls_committed":
            for call in objects(event.get("tool_calls")):
                tool, arguments = text(call.get("name")), parse_object(text(call.get("args")))
                owner.call(at, text(call.get("call_id")), tool, describe_call(tool, arguments))
        elif kind == "tool_result_batch_committed":
            for result in objects(event.get("results")):
                owner.result(at, text(result.get("tool_call_id")), result.get("text"))
        elif kind == "todo_snapshot_updated":
            owner.todos = read_todos(event.get("items"), "text")
        elif kind == "user_input_prompt_requested":
            owner.ask(text(event.get("prompt_id")), at)
        elif kind == "user_input_prompt_settled":
            owner.answer(text(event.get("prompt_id")))
        elif kind == "terminal" and event.get("terminal") == "failed":
            owner.end(FAILED, at, brief_reason(text(event.get("reason"))))
        elif kind == "terminal" and event.get("terminal") == "cancelled":
            owner.end(STOPPED, at)
        elif kind == "terminal":  # a child ends with its parent's `result_ready`
            owner.end(IDLE, at) if owner.kind == MAIN else owner.reply(at, final=True)
        elif id := text(event.get("workflow_run_id")):
            # No record of a run's end is known, so it is taken to have finished once its children have.
            workflow = self.agents.spawn(id, at, WORKFLOW)
            workflow.hint(name=event.get("entry_id"))
            workflow.reply(at, final=True)
            if child := text(event.get("child_id")):
                self.agents[child].describe(workflow_id=id, name=event.get("label"))

    def presence(self, *, probe: bool, calling: bool) -> Presence:
        lock = f"{os.path.dirname(self.source.path)}/.session.lock"
        can_tell = probe and os.path.exists(lock) and ran_here(self, self.agents.main.seen_at)
        return Presence(calling, [(0, any_locked([lock]))] if can_tell else [], exited=bool(self.notes.get("ended")))


def _source(log: str) -> Source:
    return Source("muse", log, os.path.basename(os.path.dirname(log)), modified_at(log))


def _workspace(source: Source) -> str:
    records = (record for record in first_records(source.path, 50) if record.get("payload_type") == METADATA)
    return text(obj(obj(next(records, {}).get("payload")).get("record")).get("workspace_root"))
