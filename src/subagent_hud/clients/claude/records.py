"""The decoder. A record has two kinds of effect, kept apart so that a long backlog can skip the first:

`track` follows the progress of the agent whose log it is; `coordinate` applies what it says about any other.
"""

from __future__ import annotations

from subagent_hud.agents.entry import AGENT, FAILED, IDLE, MAIN, STOPPED, WORKFLOW
from subagent_hud.clients.activity import describe_call
from subagent_hud.fields import moment, obj, objects, text, total
from subagent_hud.storage.files import is_plain_name
from subagent_hud.storage.tail import StartOver

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subagent_hud.agents.entry import AgentEntry
    from subagent_hud.clients.claude import Reader
    from subagent_hud.fields import Json

SPAWN_TOOLS = "Agent", "Task"
COORDINATING_TOOLS = frozenset({
    *SPAWN_TOOLS, "Skill", "Workflow", "SendMessage", "TaskStop", "KillShell", "KillBash",
    "TaskOutput", "AgentOutputTool", "BashOutput", "TodoWrite", "TaskCreate", "TaskUpdate",
})  # fmt: skip
ATTACHMENTS = "queued_command", "goal_status", "task_status"
USAGE = "input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"
NOTICE = "<task-notification>"
INTERRUPTED = "[Request interrupted by user"
NO_TURN = "<system-reminder>", "<local-command-", "<command-name>", "<bash-", "Caveat: The messages below"
REPORTS_PENDING = (2, 1, 156)  # in earlier releases a missing count proves nothing


def release(version: object) -> tuple[int, ...]:
    return tuple([int(part) for part in text(version)[:20].split(".") if part.isdecimal()])


class Record:
    """What every record has. A hand-typed one may lack the type, or be a bare message or block."""

    __slots__ = ("at", "calls", "fields", "kind", "message", "results", "words")

    def __init__(self, fields: Json) -> None:
        kind, message = fields.get("type"), fields.get("message")
        if kind in ("tool_use", "tool_result"):
            kind, message = None, {"content": [fields]}
        elif not isinstance(message, dict):
            message = fields
        self.fields, self.message, self.at = fields, message, moment(fields.get("timestamp"))
        self.calls: list[Json] = []
        self.results: list[Json] = []
        content = message.get("content")
        self.words = text(content)
        for block in objects(content):
            if block.get("type") == "tool_use":
                self.calls.append(block)
            elif block.get("type") == "tool_result":
                self.results.append(block)
            else:
                self.words += text(block.get("text")) + "\n"
        self.words = self.words.strip()
        self.kind: object = kind or message.get("role") or ("user" if self.results else self.calls and "assistant")

    def is_launch_of(self, owner: AgentEntry) -> bool:
        """A fork's log opens with a copy of the call that launched it."""
        return bool(owner.id and self.calls) and owner.id in [call.get("id") for call in self.calls]


def track(reader: Reader, record: Record, owner: AgentEntry) -> None:
    kind, fields = record.kind, record.fields
    if kind == "assistant":
        _track_reply(record, owner)
    elif kind == "user":
        _track_user(record, owner)
    elif kind == "progress":
        owner.touch(record.at)
    elif kind == "call-started":
        owner.notes["started"] = (*owner.notes.get("started", ())[-8:], text(fields.get("toolUseId")))
    elif kind == "system":
        ends_turn = fields.get("subtype") == "turn_duration" or "<forked-skill-launch>" in record.words
        if ends_turn and _takes_turns(owner):
            owner.end(IDLE, record.at)
    if owner.kind == MAIN and kind in ("user", "assistant"):
        reader.agents.folder = text(fields.get("cwd")) or reader.agents.folder
        reader.notes["version"] = text(fields.get("version")) or reader.notes.get("version")
        reader.notes["session"] = text(fields.get("sessionId")) or reader.notes.get("session")


def _takes_turns(owner: AgentEntry) -> bool:
    """The end of a turn leaves it idle rather than done."""
    return owner.kind == MAIN or owner.team is not None


def _track_reply(record: Record, owner: AgentEntry) -> None:
    message, at, words, calls = record.message, record.at, record.words, record.calls
    if record.fields.get("isApiErrorMessage") is True:
        from subagent_hud.clients.reasons import brief_reason

        owner.reply(at, words)
        owner.end(FAILED, at, brief_reason(f"{words}\n{text(record.fields.get('error'))}"))
        return
    model = message.get("model")
    if model == "<synthetic>" or record.is_launch_of(owner):
        return
    if model != owner.model:
        owner.describe(model=model)
    owner.use_tokens(total(message.get("usage"), USAGE), text(message.get("id")))
    stop = message.get("stop_reason")  # always null up to 2.1.20, and at times up to 2.1.114
    final = not calls and stop in ("end_turn", "stop_sequence", "refusal")
    if words or final:
        owner.reply(at, words, final=final)
    for call in calls:
        tool = text(call.get("name"))
        owner.call(at, text(call.get("id")), tool, describe_call(tool, obj(call.get("input"))))
    if calls:
        return
    if owner.kind == MAIN or not (final or words) or (stop and not final):
        owner.work(at)
    if _takes_turns(owner) and (final or (words and not stop and owner.kind == MAIN)):
        owner.end(IDLE, at)


def _track_user(record: Record, owner: AgentEntry) -> None:
    at, words, fields = record.at, record.words, record.fields
    for block in record.results:
        owner.result(at, text(block.get("tool_use_id")), block.get("content"), failed=block.get("is_error") is True)
    if words.startswith(INTERRUPTED):
        owner.touch(at)
        owner.end(IDLE if owner.team else STOPPED, at)
    elif words.startswith(NO_TURN) or fields.get("isCompactSummary") or fields.get("queueTranscriptOnly"):
        owner.touch(at)
    elif words or not record.results:
        owner.prompt(at, words)
        if owner.workflow_id and not owner.model:
            owner.started_at = at  # its log opens with the user's prompt to the main agent, at that time


def coordinate(reader: Reader, record: Record, owner: AgentEntry) -> None:
    kind, fields = record.kind, record.fields
    if kind == "assistant":
        for call in record.calls:
            if text(call.get("name")) in COORDINATING_TOOLS and not record.is_launch_of(owner):
                from subagent_hud.clients.claude.tools import apply_call

                apply_call(reader, call, owner, record.at)
    elif kind == "user" and record.results:
        details = obj(fields.get("toolUseResult"))
        names_a_task = "backgroundTaskId" in details or "agentId" in details
        for block in record.results:
            if names_a_task or text(block.get("tool_use_id")) in owner.notes.get("pending", ()):
                from subagent_hud.clients.claude.tools import apply_result

                apply_result(reader, fields, block, owner, record.at)
    elif kind == "user":
        _coordinate_prompt(reader, record, owner)
    elif kind == "progress":
        data = obj(fields.get("data"))
        call_id, agent_id = text(fields.get("parentToolUseID")), text(data.get("agentId"))
        if data.get("type") == "agent_progress" and call_id and agent_id:  # 2.1.20
            tie(reader, call_id, agent_id).touch(record.at)
    elif kind == "system" and fields.get("subtype") == "turn_duration":
        pending = owner.notes.get("pending", {})  # calls left open would keep skimming from skipping any result
        owner.notes["pending"] = {id: call for id, call in pending.items() if call[0] in SPAWN_TOOLS}
        if owner.kind == MAIN and release(fields.get("version")) >= REPORTS_PENDING:
            for pending_kind, key in ((AGENT, "pendingBackgroundAgentCount"), (WORKFLOW, "pendingWorkflowCount")):
                if not fields.get(key):
                    reader.agents.settle(pending_kind, record.at)
    elif (
        (kind == "queue-operation" and fields.get("operation", "enqueue") == "enqueue")
        or (kind == "attachment" and obj(fields.get("attachment")).get("type") in ATTACHMENTS)
        or (kind == "system" and fields.get("subtype") == "local_command")
    ):
        from subagent_hud.clients.claude.notices import apply_announcement

        apply_announcement(reader, record, owner)


def _coordinate_prompt(reader: Reader, record: Record, owner: AgentEntry) -> None:
    words, origin = record.words, obj(record.fields.get("origin")).get("kind")
    if origin != "human" and (origin == "task-notification" or words.startswith(NOTICE)):
        from subagent_hud.clients.claude.notices import apply_notices

        apply_notices(reader, words, record.at, copy=True)
    elif origin != "human" and "<teammate-message" in words:
        from subagent_hud.clients.claude.notices import apply_teammate_messages

        apply_teammate_messages(reader, words, record.at)
    elif owner.kind == MAIN and record.at:
        made_by_client = origin or record.fields.get("isMeta") or record.fields.get("isCompactSummary")
        if origin == "human" or not (made_by_client or words.startswith((*NO_TURN, INTERRUPTED))):
            reader.agents.prompted_at = max(record.at, reader.agents.prompted_at or 0)


def tie(reader: Reader, call_id: str, agent_id: str) -> AgentEntry:
    """Join a launch call and the agent that it started."""
    agents = reader.agents
    if agents.key(agent_id) not in (agent_id, agents.key(call_id)) and agents[agent_id].notes.get("guessed"):
        raise StartOver  # twins with one prompt were tied the wrong way round; a fresh read has the facts first
    entry = agents.link(call_id, agent_id)
    if is_plain_name(agent_id):
        entry.notes["agent"] = agent_id
    reader.notes.get("untied", {}).pop(call_id, None)
    reader.notes.get("strays", {}).pop(agent_id, None)
    return entry
