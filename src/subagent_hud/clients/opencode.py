"""OpenCode: one database for every project. Only `session`, `message`, `part` and `todo` are ever queried."""

from __future__ import annotations

import os

from subagent_hud import HudError
from subagent_hud.agents.entry import COMPLETED, FAILED, IDLE, MAIN, STOPPED, count_todos
from subagent_hud.clients import home
from subagent_hud.clients.activity import describe_call
from subagent_hud.clients.base import Client, Source
from subagent_hud.clients.reasons import brief_reason
from subagent_hud.fields import count, moment, obj, parse_object, text, total
from subagent_hud.storage.database import Database
from subagent_hud.storage.files import list_folder
from subagent_hud.storage.tail import COST_OF_OPENING, StartOver

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from subagent_hud.agents.entry import AgentEntry, Time
    from subagent_hud.fields import Json

ROOTS = """
    SELECT id, directory,
        max(time_updated, coalesce((SELECT max(time_updated) FROM session WHERE parent_id = root.id), 0))
    FROM session AS root WHERE parent_id IS NULL AND (?1 IS NULL OR directory = ?1)
"""
CHILDREN = "SELECT id, title, agent, model, time_created FROM session WHERE parent_id = ? AND time_created >= ?"
MESSAGES = """
    SELECT id, time_created, data FROM message WHERE session_id = ? AND (time_created, id) > (?, ?)
    ORDER BY time_created, id
"""
PARTS = "SELECT id, time_updated, data FROM part WHERE message_id = ? ORDER BY id"
TODOS = "SELECT content, status FROM todo WHERE session_id = ? ORDER BY position"


class Reader(Client):
    name, title, color = "opencode", "OpenCode", "cyan"
    database: Database | None = None  # open only while there is something new

    @classmethod
    def locate(cls, path: str, session_id: str | None) -> Source:
        path = os.path.join(path, "opencode.db") if os.path.isdir(path) else path
        try:
            with Database(path) as database:
                if session_id:
                    found = list(database.rows("SELECT id FROM session WHERE id = ?", session_id))
                else:
                    here = os.getcwd()
                    found = sorted(database.rows(ROOTS, None), key=lambda row: (row[1] == here, count(row[2])))
        except OSError as error:
            raise HudError(f"cannot read {path} as OpenCode's database: {error.strerror}") from None
        if not found:
            raise HudError(f"no session {session_id} in {path}" if session_id else f"no session in {path}")
        return Source(cls.name, path, text(found[-1][0]))

    @classmethod
    def sessions(cls, folder: str | None, since: float = 0) -> Iterator[Source]:
        names = [name for name in list_folder(home(cls.name)) if name.startswith("opencode") and name.endswith(".db")]
        chosen = os.environ.get("OPENCODE_DB")
        for path in [os.path.join(home(cls.name), name) for name in ([chosen] if chosen else names)]:
            try:
                with Database(path) as database:
                    rows = list(database.rows(ROOTS, folder))
            except OSError:
                continue
            sources = [Source(cls.name, path, text(id), moment(updated) or 0) for id, _, updated in rows]
            yield from (source for source in sources if source.modified_at >= since)

    def advance(self) -> None:
        if self.tail.database_changed(self.source.path, self.notes) or "unfinished" in self.notes:
            self.notes["unfinished"] = True
            try:
                with Database(self.source.path) as self.database:
                    super().advance()
            except OSError as error:
                raise HudError(f"cannot read {self.source.path}: {error.strerror}") from None
            finally:
                self.database = None
            del self.notes["unfinished"]

    def read(self, record: Json, owner: AgentEntry) -> None:
        raise HudError("OpenCode keeps no logs to pipe in; give the path of its database")

    def follow(self, entry: AgentEntry) -> None:
        if not (database := self.database):
            return
        session = entry.id or self.source.id
        if entry.kind == MAIN:
            for (directory,) in database.rows("SELECT directory FROM session WHERE id = ?", session):
                self.agents.folder = text(directory)
        for id, title, kind, model, created in database.rows(CHILDREN, session, entry.notes.get("children", 0)):
            entry.notes["children"] = max(count(created), entry.notes.get("children", 0))
            if text(id) and id not in self.agents and id != self.source.id:
                child = self.agents.spawn(id, moment(created), parent=entry)
                description = text(title).rpartition(" (@")[0] or title
                child.hint(type=kind, description=description, asked_model=parse_object(text(model)).get("id"))
        self._read_messages(database, session, entry)
        entry.todos = count_todos((text(step), text(status)) for step, status in database.rows(TODOS, session))

    def _read_messages(self, database: Database, session: str, entry: AgentEntry) -> None:
        """Rows change in place, so the bookmark stays before a message until that is complete."""
        bookmark = entry.notes.get("read", (0, ""))
        if bookmark[1] and not any(database.rows("SELECT 1 FROM message WHERE id = ?", bookmark[1])):
            raise StartOver  # reverted
        open_message = None
        for id, created, data in database.rows(MESSAGES, session, *bookmark):
            message = parse_object(text(data))
            if open_message and message.get("role") != "assistant":
                continue  # queued behind it; only another reply shows that it was abandoned
            applied = entry.notes.get("parts", {}) if not open_message else {}
            if self._message(database, id, message, entry, moment(created), applied):
                entry.notes["read"], entry.notes["parts"], open_message = (created, id), {}, None
                self.tail.effort += COST_OF_OPENING
                self.tail.check_time()
            else:
                if open_message:
                    entry.notes["read"] = open_message
                entry.notes["parts"], open_message = applied, (created, id)

    def _message(self, database: Database, id: str, message: Json, owner: AgentEntry, at: Time, applied: Json) -> bool:
        """Whether it is complete. `applied` holds the state in which each of its parts was last applied."""
        parts = (
            (part_id, moment(updated), parse_object(text(data))) for part_id, updated, data in database.rows(PARTS, id)
        )
        if message.get("role") != "assistant":
            self.prompt(owner, at, [part for _, _, part in parts if part.get("type") == "text"])
            return True
        ended_at, error = moment(obj(message.get("time")).get("completed")), obj(message.get("error"))
        owner.work(at)
        owner.describe(model=message.get("modelID"))
        for part_id, updated_at, part in parts:
            owner.touch(updated_at)
            if part.get("type") == "tool":
                self._tool(part_id, part, owner, at, applied)
            elif part.get("type") == "text" and part_id not in applied and (ended_at or "end" in obj(part.get("time"))):
                applied[part_id] = "said"
                owner.reply(updated_at, part.get("text"))
        tokens = obj(message.get("tokens"))
        size = total(tokens, ("input", "output", "reasoning")) + total(tokens.get("cache"), ("read", "write"))
        owner.use_tokens(count(tokens.get("total")) or size, str(id))
        if error.get("name") == "MessageAbortedError":
            owner.end(STOPPED, ended_at or owner.seen_at)
        elif error:
            facts = obj(error.get("data"))
            why = f"status {count(facts.get('statusCode'))} " * ("statusCode" in facts) + text(facts.get("message"))
            owner.end(FAILED, ended_at or owner.seen_at, brief_reason(why or text(error.get("name"))))
        elif ended_at and message.get("finish") not in (None, "tool-calls", "unknown"):
            owner.end(IDLE if owner.kind == MAIN else COMPLETED, ended_at)
        return bool(ended_at)

    def _tool(self, part_id: str, part: Json, owner: AgentEntry, at: Time, applied: Json) -> None:
        state, tool = obj(part.get("state")), text(part.get("tool"))
        status, arguments, call_id = text(state.get("status")), obj(state.get("input")), str(part_id)
        if status == "pending":  # its arguments are still streaming
            return
        if part_id not in applied:
            owner.call(at, call_id, tool, describe_call(tool, arguments))
            if tool == "question":
                owner.ask(call_id, at)
        if status in ("completed", "error") and applied.get(part_id) != status:
            owner.result(at, call_id, state.get("output") or state.get("error"), failed=status == "error")
            owner.answer(call_id)
        applied[part_id] = status
        if tool == "task" and (child := text(obj(state.get("metadata")).get("sessionId"))):
            self.agents[child].describe(description=arguments.get("description"))  # a resumed one keeps its old title
