"""Reading a backlog quickly. Most lines cannot say anything about another agent, and their heads show it.

A quote inside a JSON string is always escaped, so a needle that holds bare quotes matches only real structure.
Any line that is not recognised is parsed, so skimming changes only the speed.
"""

from __future__ import annotations

from subagent_hud.agents.entry import CALLS_KEPT
from subagent_hud.clients.claude import records

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subagent_hud.agents.entry import AgentEntry
    from subagent_hud.clients.claude import Reader

AFTER_UUID = len(b'{"parentUuid":"00000000-0000-0000-0000-000000000000"')
MAIN_HEAD = b',"isSidechain":false,'
NAME = b'"name":"'
RESULT = b'"type":"user","message":{"role":"user","content":[{"'
COORDINATING_TOOLS = frozenset(tool.encode() for tool in records.COORDINATING_TOOLS)
ATTACHMENT = b'"attachment":{"type":"'
ATTACHMENTS = tuple(ATTACHMENT + kind.encode() for kind in records.ATTACHMENTS)
MOST_HELD = 1 << 20  # bytes


def skim_main(reader: Reader, lines: list[bytes]) -> None:
    """The main agent's own progress depends only on its latest calls, so lines are held back until the end."""
    main, held = reader.agents.main, reader.notes.setdefault("held", [])
    calls = _skim(reader, lines, main, MAIN_HEAD, held)
    if len(calls) > CALLS_KEPT:
        del held[: calls[-CALLS_KEPT - 1] + 1]
    if sum(map(len, held)) > MOST_HELD:
        reader.catch_up_main()


def skim_agent(reader: Reader, path: str, entry: AgentEntry) -> None:
    """An agent on its way out of the map may have launched others. Its own figures are read if it comes back."""
    head = b',"isSidechain":true,'
    for lines in reader.tail.batches(path, entry.notes, "skimmed"):
        _skim(reader, lines, entry, head, [])


def _skim(reader: Reader, lines: list[bytes], owner: AgentEntry, head: bytes, own: list[bytes]) -> list[int]:
    """Coordinate the lines that need it. Adds those that `track` needs to `own`; returns where its calls are."""
    skip, notes, is_main = reader.skip, owner.notes, not owner.id
    body = AFTER_UUID + len(head)
    replies: tuple[bytes, ...] = (b'"message":{',)
    if not is_main:
        replies = (b'"agentId":"%b","message":{' % notes.get("agent", "").encode(errors="replace"),)
    calls: list[int] = []
    unanswered = 0
    for line in lines:
        if line[AFTER_UUID:body] == head:
            if line.startswith(replies, body):
                at = line.find(NAME, body)
                if at < 0:
                    own.append(line)
                    continue
                name = line[at + 8 : line.find(b'"', at + 8)]
                if name not in COORDINATING_TOOLS and line.find(NAME, at + 8) < 0:
                    calls.append(len(own))
                    own.append(line)
                    unanswered += 1
                    continue
            elif (at := line.find(RESULT, body, 300)) >= 0:
                if (
                    unanswered
                    and line.startswith((b"tool_use_id", b'type":"tool_result'), at + len(RESULT))
                    and not notes.get("pending")
                    and line.find(b'"backgroundTaskId"', -2000) < 0  # it follows the output
                ):
                    own.append(line)
                    unanswered -= 1
                    continue
            elif (at := line.find(ATTACHMENT, body, 200)) >= 0 and not line.startswith(ATTACHMENTS, at):
                continue
        elif line.startswith(skip):
            continue
        for record in reader.tail.parse((line,)):
            if is_main and record.get("isSidechain") is True:
                reader.read(record, owner)
                continue
            records.coordinate(reader, record, owner)
            kind = record.get("type")
            if kind == "user" and not is_main:
                records.track(reader, record, owner)  # a later prompt brings it back
            elif kind != "queue-operation":
                if kind == "assistant" and b'"type":"tool_use"' in line:
                    calls.append(len(own))
                own.append(line)
    return calls
