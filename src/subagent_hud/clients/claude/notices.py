"""What the client announces: task notifications, teammates' messages, goals and typed skills."""

from __future__ import annotations

from subagent_hud.agents.entry import COMPLETED, FAILED, IDLE, STOPPED
from subagent_hud.clients.claude.records import NOTICE
from subagent_hud.clients.reasons import brief_reason
from subagent_hud.fields import moment, obj, parse_object, prose, text
from subagent_hud.storage.files import digest, is_plain_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from subagent_hud.agents.entry import AgentEntry, Time
    from subagent_hud.clients.claude import Reader
    from subagent_hud.clients.claude.records import Record

ENDINGS = {"completed": COMPLETED, "failed": FAILED, "error": FAILED, "killed": STOPPED, "stopped": STOPPED}
NOTICE_END = "</task-notification>"


def element(markup: str, tag: str) -> str:
    return markup.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def apply_status(entry: AgentEntry, status: str, at: Time, summary: str = "") -> None:
    if status in ENDINGS:
        reason = brief_reason(summary.partition(" failed: ")[2]) if status == "failed" else ""
        entry.end(ENDINGS[status], at, reason, late=status == "stopped")  # `stopped` is how a restart says it


def apply_announcement(reader: Reader, record: Record, owner: AgentEntry) -> None:
    """A queue record, an attachment or a local command."""
    attachment, at = obj(record.fields.get("attachment")), record.at
    kind = attachment.get("type")
    words = prose(attachment.get("prompt")).lstrip() if attachment else record.words
    if words.startswith(NOTICE):
        apply_notices(reader, words, at, copy=bool(attachment))
    elif kind == "queued_command" and words.startswith("<teammate-message"):
        apply_teammate_messages(reader, words, at)
    elif kind == "goal_status" and owner is reader.agents.main:
        reader.agents.goal = attachment.get("met") is False
    elif kind == "task_status" and text(attachment.get("taskId")):
        apply_status(reader.agents[attachment["taskId"]], text(attachment.get("status")), at)
    elif record.fields.get("subtype") == "local_command":
        launch = parse_object(element(words, "forked-skill-launch"))
        if is_plain_name(agent_id := text(launch.get("agentId"))):
            spawn_skill(reader, agent_id, launch.get("description"), owner, at)


def spawn_skill(reader: Reader, agent_id: str, description: object, owner: AgentEntry, at: Time) -> AgentEntry:
    """A forked skill, typed or called. It has no `Agent` call."""
    skill = reader.agents.spawn(agent_id, at, parent=owner)
    skill.hint(description=description)
    if is_plain_name(agent_id):
        skill.notes.update(agent=agent_id, launched=True)
    return skill


def apply_notices(reader: Reader, words: str, at: Time, *, copy: bool) -> None:
    """A notice is written at once when it is queued, and copied on delivery, by when the agent may work again."""
    for notice in _split(words):
        head = notice.partition("<result>")[0]  # the result is the agent's own text
        facts, _, summary = head.partition("<summary>")
        usage = element(notice.rpartition("</result>")[2], "usage")
        ids = [part.partition("</task-id>")[0].strip() for part in facts.split("<task-id>")[1:]]
        call_id = element(facts, "tool-use-id")
        if not reader.agents.first_sight(digest(head + usage).hex()) and copy:
            continue
        if call_id and len(ids) == 1 and ids[0] not in reader.agents and call_id in reader.agents:
            reader.agents.link(call_id, ids[0])
        for id in filter(None, ids or [call_id]):
            entry = reader.agents[id]
            apply_status(entry, element(facts, "status") or element(head, "status"), at, summary.partition("</")[0])
            if len(ids) < 2:
                tokens = element(usage, "subagent_tokens") or element(usage, "total_tokens")
                entry.report_totals(at, _digits(tokens), _digits(element(usage, "tool_uses")))


def apply_teammate_messages(reader: Reader, words: str, at: Time) -> None:
    teammates = reader.notes.get("teammates", {})
    for part in words.split("<teammate-message")[1:]:
        attributes, _, body = part.partition("</teammate-message>")[0].partition(">")
        sender = attributes.partition('teammate_id="')[2].partition('"')[0]
        message = parse_object(body) if body.lstrip().startswith("{") else {}
        kind = message.get("type")
        if kind == "teammate_terminated" and sender == "system":
            sender = text(message.get("message")).partition(" has shut down")[0]
        if sender not in teammates:
            continue
        if kind == "idle_notification":
            reader.agents[teammates[sender]].end(IDLE, moment(message.get("timestamp")) or at)
        elif kind in ("shutdown_approved", "teammate_terminated"):
            reader.agents[teammates[sender]].end(COMPLETED, at)


def _split(words: str) -> Iterator[str]:
    """The outermost notices: one that a result quotes stays inside it."""
    parts, depth = [], 0
    for piece in words.split(NOTICE)[1:]:
        parts.append(piece)
        depth += 1 - piece.count(NOTICE_END)
        if depth <= 0:
            yield NOTICE.join(parts)
            parts, depth = [], 0
    if parts:
        yield NOTICE.join(parts)


def _digits(value: str) -> int:
    return int(value) if value.isdecimal() and len(value) < 16 else 0
