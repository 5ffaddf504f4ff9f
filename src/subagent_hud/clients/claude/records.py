"""The decoder. A record has two kinds of effect, kept apart so that a long backlog can skip the first:

`track` follows the progress of the agent whose log it is; `coordinate` applies what it says about any other.
"""

from __future__ import annotations

from subagent_hud.agents.entry import AGENT, FAILED, IDLE, STOPPED, WORKFLOW
from subagent_hud.clients.activity import describe_call
from subagent_hud.fields import count, moment, obj, objects, prose, text
from subagent_hud.storage.files import is_plain_name
from subagent_hud.storage.tail import StartOver

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subagent_hud.agents.entry import AgentEntry, Time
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


def unpack(record: Json) -> tuple[object, Json, Time]:
    """Its kind, message and time. A hand-typed record may lack the type, or be a bare message or block."""
    kind, message = record.get("type"), record.get("message")
    if kind in ("tool_use", "tool_result"):
        message = {"content": [record]}
        kind = None
    elif not isinstance(message, dict):
        message = record if kind != "system" else {}
    kind = kind or message.get("role")
    if not kind and (blocks := [block.get("type") for block in objects(message.get("content"))]):
        kind = "user" if "tool_result" in blocks else "assistant"
    return kind, message, moment(record.get("timestamp"))


def track(reader: Reader, record: Json, owner: AgentEntry) -> None:
    kind, message, at = unpack(record)
    takes_turns = owner.team or owner is reader.agents.main  # the end of a turn leaves it idle, not done
    if kind == "assistant":
        _track_reply(record, message, at, owner, takes_turns=bool(takes_turns))
    elif kind == "user":
        _track_user(record, message, at, owner)
    elif kind == "progress":
        owner.touch(at)
    elif kind == "call-started":
        owner.notes["started"] = (*owner.notes.get("started", ())[-8:], text(record.get("toolUseId")))
    elif kind == "system" and takes_turns:
        if record.get("subtype") == "turn_duration" or "<forked-skill-launch>" in text(record.get("content")):
            owner.end(IDLE, at)
    if owner is reader.agents.main and kind in ("user", "assistant"):
        reader.agents.folder = text(record.get("cwd")) or reader.agents.folder
        reader.notes["version"] = text(record.get("version")) or reader.notes.get("version")
        reader.notes["session"] = text(record.get("sessionId")) or reader.notes.get("session")


def _track_reply(record: Json, message: Json, at: Time, owner: AgentEntry, *, takes_turns: bool) -> None:
    content = message.get("content")
    if record.get("isApiErrorMessage") is True:
        from subagent_hud.clients.reasons import brief_reason

        owner.reply(at, content)
        owner.end(FAILED, at, brief_reason(f"{prose(content)}\n{text(record.get('error'))}"))
        return
    calls = [block for block in objects(content) if block.get("type") == "tool_use"]
    if message.get("model") == "<synthetic>" or _is_own_launch(calls, owner):
        return
    owner.describe(model=message.get("model"))
    usage = obj(message.get("usage"))
    owner.use_tokens(sum([count(usage.get(key)) for key in USAGE]), text(message.get("id")))
    stop = message.get("stop_reason")  # always null up to 2.1.20, and at times up to 2.1.114
    final = not calls and stop in ("end_turn", "stop_sequence", "refusal")
    words = prose(content)
    if words or final:
        owner.reply(at, words, final=final)
    else:
        owner.touch(at)
    if (stop and not final) or not owner.id:
        owner.work(at)
    for call in calls:
        tool = text(call.get("name"))
        owner.call(at, text(call.get("id")), tool, describe_call(tool, obj(call.get("input"))))
    if takes_turns and (final or (words and not stop and not calls and not owner.id)):
        owner.end(IDLE, at)


def _track_user(record: Json, message: Json, at: Time, owner: AgentEntry) -> None:
    content = message.get("content")
    results = [block for block in objects(content) if block.get("type") == "tool_result"]
    for block in results:
        owner.result(at, text(block.get("tool_use_id")), block.get("content"), failed=block.get("is_error") is True)
    words = prose(content).lstrip()
    if words.startswith(INTERRUPTED):
        owner.touch(at)
        owner.end(IDLE if owner.team else STOPPED, at)
    elif results or words.startswith(NO_TURN) or record.get("isCompactSummary") or record.get("queueTranscriptOnly"):
        owner.touch(at)
    else:
        owner.prompt(at, words)
        if owner.workflow_id and not owner.model:
            owner.started_at = at  # its log opens with the user's prompt to the main agent, at that time


def _is_own_launch(calls: list[Json], owner: AgentEntry) -> bool:
    """A fork's log opens with a copy of the call that launched it."""
    return bool(owner.id) and owner.id in [call.get("id") for call in calls]


def coordinate(reader: Reader, record: Json, owner: AgentEntry) -> None:
    kind, message, at = unpack(record)
    if kind == "assistant":
        blocks = [block for block in objects(message.get("content")) if block.get("type") == "tool_use"]
        calls = [block for block in blocks if text(block.get("name")) in COORDINATING_TOOLS]
        if calls and not _is_own_launch(calls, owner):
            from subagent_hud.clients.claude.tools import apply_call

            for call in calls:
                apply_call(reader, call, owner, at)
    elif kind == "user":
        _coordinate_user(reader, record, message, owner, at)
    elif kind == "progress":
        data = obj(record.get("data"))
        call_id, agent_id = text(record.get("parentToolUseID")), text(data.get("agentId"))
        if data.get("type") == "agent_progress" and call_id and agent_id:  # 2.1.20
            tie(reader, call_id, agent_id).touch(at)
    elif kind == "system" and record.get("subtype") == "turn_duration":
        owner.notes.pop("pending", None)
        if owner is reader.agents.main and release(record.get("version")) >= REPORTS_PENDING:
            for pending_kind, key in ((AGENT, "pendingBackgroundAgentCount"), (WORKFLOW, "pendingWorkflowCount")):
                if not record.get(key):
                    reader.agents.settle(pending_kind, at)
    elif (
        (kind == "queue-operation" and record.get("operation", "enqueue") == "enqueue")
        or (kind == "attachment" and obj(record.get("attachment")).get("type") in ATTACHMENTS)
        or (kind == "system" and record.get("subtype") == "local_command")
    ):
        from subagent_hud.clients.claude.notices import apply_announcement

        apply_announcement(reader, record, owner, at)


def _coordinate_user(reader: Reader, record: Json, message: Json, owner: AgentEntry, at: Time) -> None:
    content, details = message.get("content"), obj(record.get("toolUseResult"))
    results = [block for block in objects(content) if block.get("type") == "tool_result"]
    for block in results:
        if text(block.get("tool_use_id")) in owner.notes.get("pending", ()) or (
            "backgroundTaskId" in details or "agentId" in details
        ):
            from subagent_hud.clients.claude.tools import apply_result

            apply_result(reader, record, block, owner, at)
    if results:
        return
    words, origin = prose(content).lstrip(), obj(record.get("origin")).get("kind")
    if origin != "human" and (origin == "task-notification" or words.startswith(NOTICE)):
        from subagent_hud.clients.claude.notices import apply_notices

        apply_notices(reader, words, at, copy=True)
    elif origin != "human" and "<teammate-message" in words:
        from subagent_hud.clients.claude.notices import apply_teammate_messages

        apply_teammate_messages(reader, words, at)
    elif owner is reader.agents.main and at:
        made_by_client = origin or record.get("isMeta") or record.get("isCompactSummary")
        if origin == "human" or not (made_by_client or words.startswith((*NO_TURN, INTERRUPTED))):
            reader.agents.prompted_at = max(at, reader.agents.prompted_at or 0)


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


def forget_oldest(items: Json, most: int) -> None:
    while len(items) > most:
        del items[next(iter(items))]
