"""Codex CLI: one rollout for each thread, root or subagent. An agent's own rollout says all about it."""

from __future__ import annotations

import os

from subagent_hud.agents.entry import ABANDONED_AFTER, COMPLETED, FAILED, IDLE, MAIN, STOPPED
from subagent_hud.agents.snapshot import Presence
from subagent_hud.clients.activity import describe_call, heading, read_todos
from subagent_hud.clients.base import Client
from subagent_hud.clients.codex import rollouts
from subagent_hud.clients.codex.rollouts import born_at
from subagent_hud.clients.processes import any_locked, ran_here
from subagent_hud.clients.reasons import brief_reason
from subagent_hud.fields import count, first_line, moment, obj, parse_object, prose, text
from subagent_hud.storage.files import is_plain_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from subagent_hud.agents.entry import AgentEntry, Time
    from subagent_hud.clients.base import Source
    from subagent_hud.fields import Json

CIPHERTEXT = "gAAAA"  # how OpenAI's API returns messages between agents
NOTIFICATION = "<subagent_notification>"
REPORTED = {
    "completed": COMPLETED,
    "errored": FAILED,
    "interrupted": STOPPED,
    "shutdown": STOPPED,
    "close_agent": STOPPED,
}


class Reader(Client):
    name, title, color = "codex", "Codex", "green"

    @classmethod
    def locate(cls, path: str, session_id: str | None) -> Source:
        return rollouts.source_of(path)

    @classmethod
    def sessions(cls, folder: str | None, since: float = 0) -> Iterator[Source]:
        return rollouts.sessions(folder, since)

    @classmethod
    def is_child(cls, source: Source) -> bool:
        meta = rollouts.session_meta(source.path)
        return not meta or "subagent" in obj(meta.get("source"))

    @classmethod
    def moved(cls, source: Source) -> Source:
        path = None if os.path.exists(source.path) else rollouts.Shelves(source.path).find(source.id)
        return rollouts.source_of(path) if path else source

    def advance(self) -> None:
        self.shelves = rollouts.Shelves(self.source.path)
        super().advance()

    def log_of(self, entry: AgentEntry) -> str | None:
        return entry.notes.get("path") or super().log_of(entry)

    def discover(self) -> None:
        """Parents name their children, but a child's rollout can come first. Only the latest days are looked at."""
        earliest, latest = born_at(self.source.id), self.agents.main.seen_at
        for folder in self.shelves.around(latest) if earliest and latest else ():
            if self.tail.changed(folder, self.notes.setdefault("folders", {}), folder):
                for id, path in self.shelves.listing(folder).items():
                    in_time = (earliest or 0) < (born_at(id) or 0) < (latest or 0) + ABANDONED_AFTER
                    if in_time and id not in self.agents:
                        parent = text(_spawn_facts(rollouts.session_meta(path)).get("parent_thread_id"))
                        if parent and (parent == self.source.id or parent in self.agents):
                            self.agents.spawn(id, born_at(id)).notes["path"] = path

    def follow(self, entry: AgentEntry) -> None:
        if entry.kind != MAIN and "path" not in entry.notes and (found := self.shelves.find(entry.id)):
            entry.notes["path"] = found
        if (path := self.log_of(entry) or "").endswith(".zst"):
            for lines in rollouts.compressed_batches(self.tail, path, entry.notes):
                self.read_lines(lines, entry)
        else:
            super().follow(entry)

    def read(self, record: Json, owner: AgentEntry) -> None:
        kind, payload, at = record.get("type"), obj(record.get("payload")), moment(record.get("timestamp"))
        if kind == "session_meta":
            if "thread" not in owner.notes:  # a fork replays its parent's too
                self._introduce(payload, owner, at)
        elif "replays_until" in owner.notes and not _begins_own_history(record, payload, owner):
            return
        elif kind == "response_item":
            self._item(payload, owner, at)
        elif kind == "event_msg":
            self._event(payload, owner, at)
        elif kind == "turn_context":
            owner.describe(model=payload.get("model"))
        elif kind == "token_usage_record":
            owner.notes["usage_records"] = True
            owner.use_tokens(count(obj(payload.get("usage")).get("total_tokens")), text(payload.get("response_id")))

    def _introduce(self, meta: Json, owner: AgentEntry, at: Time) -> None:
        owner.notes["thread"] = text(meta.get("id")) or owner.id
        if meta.get("forked_from_id"):
            owner.notes["replays_until"] = count(meta.get("subagent_history_start_ordinal"))
        owner.touch(at)
        if owner.kind == MAIN:
            self.agents.folder, self.notes["session"] = text(meta.get("cwd")) or None, owner.notes["thread"]
            return
        facts = _spawn_facts(meta)
        owner.describe(name=facts.get("agent_nickname"), type=facts.get("agent_role"), description=_task_name(facts))
        owner.hint(parent_id=facts.get("parent_thread_id") != self.logged_id and facts.get("parent_thread_id"))

    def _event(self, event: Json, owner: AgentEntry, at: Time) -> None:
        kind, item = event.get("type"), obj(event.get("item"))
        if kind == "task_started":
            owner.prompt(at)
        elif kind == "task_complete":
            # 0.135 records no error: a failed turn just has no last message.
            unanswered = "last_agent_message" in event and event["last_agent_message"] is None and not owner.replied
            if event.get("error") or (unanswered and "usage_records" not in owner.notes):
                owner.end(FAILED, at, brief_reason(text(obj(event.get("error")).get("message"))))
            else:
                owner.end(IDLE if owner.kind == MAIN else COMPLETED, at)
        elif kind == "turn_aborted":
            owner.end(STOPPED, at)
        elif kind == "token_count" and "usage_records" not in owner.notes:
            last, so_far = (obj(obj(event.get("info")).get(f"{key}_token_usage")) for key in ("last", "total"))
            owner.use_tokens(count(last.get("total_tokens")), str(count(so_far.get("total_tokens"))))
        elif kind == "user_message" or item.get("type") == "UserMessage":
            words = _legible(prose(item.get("content") or event.get("message")))
            self.prompt(owner, at, words)
            owner.hint(description=first_line(words))
        elif item.get("type") == "SubAgentActivity":
            id = text(item.get("agent_thread_id"))
            if item.get("kind") == "started":
                self._spawn(id, owner, at, description=_task_name(item), asked_model=item.get("model"))
            self._reported(id, text(item.get("kind")), at)
        elif item.get("type") == "CollabAgentToolCall":
            task = first_line(_legible(text(item.get("prompt"))))
            for id in map(text, ids) if isinstance(ids := item.get("receiver_thread_ids"), list) else ():
                if item.get("tool") == "spawn_agent":
                    self._spawn(id, owner, at, description=task)
                self._reported(id, text(item.get("tool")), at)

    def _item(self, item: Json, owner: AgentEntry, at: Time) -> None:
        kind, call_id = text(item.get("type")), text(item.get("call_id"))
        if kind in ("function_call", "custom_tool_call"):
            self._calls(item, call_id, owner, at)
        elif kind.endswith("_call_output"):
            for id, tool, _, _ in owner.in_flight:
                if id.partition("/")[0] == call_id:
                    owner.result(at, id, _legible(prose(item.get("output"))))
                    if tool == "spawn_agent":  # all that 0.135 says of a child
                        receipt = parse_object(prose(item.get("output")))
                        self._spawn(text(receipt.get("agent_id")), owner, at, name=receipt.get("nickname"))
            owner.answer(call_id)
        elif kind == "reasoning":
            owner.touch(at)
            owner.describe(intent=heading(prose(item.get("summary"))))
        elif kind == "message" and item.get("role") == "assistant":
            owner.reply(at, words := _legible(prose(item.get("content"))))
            owner.describe(intent=item.get("phase") == "commentary" and first_line(words))
        elif kind == "agent_message" and not owner.endings and not owner.tools:
            owner.prompt(at, _legible(prose(item.get("content"))))
        elif kind == "message" and (words := prose(item.get("content"))).startswith(NOTIFICATION):
            notice = parse_object(words.removeprefix(NOTIFICATION).rpartition("</")[0])
            status = text(notice.get("status")) or next(iter(obj(notice.get("status"))), "")
            self._reported(text(notice.get("agent_path")), status, at)

    def _calls(self, item: Json, call_id: str, owner: AgentEntry, at: Time) -> None:
        name, source = text(item.get("name")), text(item.get("input"))
        calls = [(name, parse_object(text(item.get("arguments"))) or {"input": source})]
        if name == "exec" and source:
            from subagent_hud.clients.codex.code_mode import inner_calls

            calls = inner_calls(source)
        owner.work(at)
        for index, (tool, arguments) in enumerate(calls):
            owner.call(at, f"{call_id}/{index}", tool, describe_call(tool, arguments))
            if tool == "update_plan" and "plan" in arguments:
                owner.todos = read_todos(arguments["plan"], "step")
            elif tool == "request_user_input":
                owner.ask(call_id, at)

    def _spawn(self, id: str, parent: AgentEntry, at: Time, **facts: object) -> None:
        if is_plain_name(id) and id != self.logged_id:
            self.agents.spawn(id, born_at(id) or at, parent=parent).hint(**facts)

    def _reported(self, id: str, status: str, at: Time) -> None:
        """A parent hears late, when its child may work again, so its word counts only where there are no files."""
        if id and not self.source.path:
            if status in REPORTED:
                self.agents[id].end(REPORTED[status], at)
            elif status == "send_input":
                self.agents[id].resume(at)

    def presence(self, *, probe: bool, calling: bool) -> Presence:
        locks = f"{rollouts.Shelves(self.source.path).home}/thread-writer-locks"
        if not (probe and os.path.isdir(locks) and ran_here(self, self.agents.main.seen_at)):
            return Presence(calling)
        threads = [self.source.id, *[id for id, entry in self.agents.entries.items() if not entry.finished]]
        paths = [f"{locks}/{id}.lock" for id in threads if is_plain_name(id)]
        return Presence(calling, [(0, any_locked(paths))] if paths else [])


def _begins_own_history(record: Json, payload: Json, owner: AgentEntry) -> bool:
    """A forked child's rollout first replays its parent's, restamped with the time of the fork."""
    if start := owner.notes["replays_until"]:
        begins: bool = count(record.get("ordinal")) >= start
    else:
        turn_began = born_at(text(payload.get("turn_id"))) or float("inf")
        begins = payload.get("type") == "task_started" and turn_began >= (born_at(owner.notes["thread"]) or 0)
    if begins:
        del owner.notes["replays_until"]
    return begins


def _spawn_facts(meta: Json) -> Json:
    return obj(obj(obj(meta.get("source")).get("subagent")).get("thread_spawn"))


def _task_name(facts: Json) -> str:
    return text(facts.get("agent_path")).rpartition("/")[2]


def _legible(words: str) -> str:
    first, *sealed = words.split(CIPHERTEXT)
    alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_=+/"
    return "[encrypted]".join([first, *[part.lstrip(alphabet) for part in sealed]])
