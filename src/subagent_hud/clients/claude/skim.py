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
TOOL_USE, NAME = b'"type":"tool_use"', b',"name":"'
NAME_OFFSETS = len(TOOL_USE), len(TOOL_USE + b',"id":"toolu_000000000000000000000000"')  # the two key orders
COORDINATING = frozenset(f'{tool}"'[:5].encode() for tool in records.COORDINATING_TOOLS)
SHELLS = b'Bash"', b"Power"
RESULT = b'"type":"user","message":{"role":"user","content":[{"tool_use_id"'
FAILED_RESULT = b'"type":"user","message":{"role":"user","content":[{"type":"tool_result"'
BACKGROUNDED = b'"backgroundTaskId"'
ATTACHMENT = b'"attachment":{"type":"'
ATTACHMENTS = tuple(ATTACHMENT + kind.encode() for kind in records.ATTACHMENTS)
MOST_HELD = 1 << 20  # bytes


def skim_main(reader: Reader, lines: list[bytes]) -> None:
    """The main agent's own progress depends only on its latest calls, so lines are held back until the end."""
    held = reader.notes.setdefault("held", [])
    calls = _skim(reader, lines, reader.agents.main, b',"isSidechain":false,', b'"message":{', held)
    if len(calls) > CALLS_KEPT:
        del held[: calls[-CALLS_KEPT - 1] + 1]
    if sum(map(len, held)) > MOST_HELD:
        reader.catch_up_main()


def skim_agent(reader: Reader, path: str, entry: AgentEntry) -> None:
    """An agent on its way out of the map may have launched others. Its own figures are read if it comes back."""
    reply = b'"agentId":"%b","message":{' % entry.notes["agent"].encode(errors="replace")
    for lines in reader.tail.batches(path, entry.notes, "skimmed"):
        _skim(reader, lines, entry, b',"isSidechain":true,', reply, [])


def _skim(
    reader: Reader, lines: list[bytes], owner: AgentEntry, head: bytes, reply: bytes, own: list[bytes]
) -> list[int]:
    """Coordinate the lines that need it. Adds those that `track` needs to `own`; returns where its calls are."""
    reply_head = head + reply
    body, reply_body = AFTER_UUID + len(head), AFTER_UUID + len(reply_head)
    calls: list[int] = []
    unanswered, shell_open, awaited = 0, True, owner.notes.get("pending")
    for line in [line for line in lines if line[:20] != b'{"type":"api-request']:
        if line[AFTER_UUID:reply_body] == reply_head:
            at = line.find(TOOL_USE, reply_body)
            if at < 0:
                own.append(line)
                continue
            name = line.find(NAME, at)
            tool = line[name + 9 : name + 14]
            if name - at in NAME_OFFSETS and tool not in COORDINATING and line.find(TOOL_USE, name) < 0:
                calls.append(len(own))
                own.append(line)
                unanswered += 1
                shell_open = shell_open or tool in SHELLS
                continue
        elif line[AFTER_UUID:body] == head:
            if line.find(RESULT, body, 300) >= 0 or line.find(FAILED_RESULT, body, 300) >= 0:
                # The key follows the command's output, near the end.
                if unanswered and not awaited and not (shell_open and line.find(BACKGROUNDED, -2000) >= 0):
                    own.append(line)
                    unanswered -= 1
                    shell_open = shell_open and unanswered > 0
                    continue
            elif (at := line.find(ATTACHMENT, body, 200)) >= 0 and not line.startswith(ATTACHMENTS, at):
                continue
        for fields in reader.tail.parse((line,), reader.skip):
            if owner is reader.agents.main and fields.get("isSidechain") is True:
                reader.read(fields, owner)
                continue
            record = records.Record(fields)
            records.coordinate(reader, record, owner)
            awaited, shell_open = owner.notes.get("pending"), True
            if record.kind == "user" and owner is not reader.agents.main:
                records.track(reader, record, owner)  # a later prompt brings it back
            elif record.kind != "queue-operation":
                if record.kind == "assistant" and record.calls:
                    calls.append(len(own))
                own.append(line)
    return calls
