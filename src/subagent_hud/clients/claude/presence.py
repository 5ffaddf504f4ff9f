"""Whether the client is alive, and what it says it is doing, from `sessions/<pid>.json`."""

from __future__ import annotations

import os

from subagent_hud.agents.entry import AGENT, MAIN, SHELL, WORKFLOW
from subagent_hud.agents.snapshot import Presence
from subagent_hud.clients.claude.records import SPAWN_TOOLS, release
from subagent_hud.fields import count, moment, objects, text
from subagent_hud.storage.files import is_plain_name, list_folder, read_bytes, read_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subagent_hud.clients.claude import Reader
    from subagent_hud.fields import Json

WRITES_STATE = (2, 1, 358)  # the first release known to write state files and `call-started`
QUESTIONS = "AskUserQuestion", "ExitPlanMode"
NEED_PERMISSION = "Bash", "Edit", "Write", "NotebookEdit"
ASKS_WITHIN = 5  # seconds of the call
NOTHING_PENDING = {"idle": (MAIN, AGENT, WORKFLOW, SHELL), "shell": (MAIN, AGENT, WORKFLOW)}


def read_presence(reader: Reader, *, probe: bool, calling: bool) -> Presence:
    layout, main = reader.layout, reader.agents.main
    states = _states(reader, probe=probe, calling=calling)
    writes_state = release(reader.notes.get("version")) >= WRITES_STATE
    exited = not states and writes_state and os.path.isdir(layout.states)
    presence = Presence(calling, [(_started_at(state), alive) for state, alive in states], exited=exited)
    if sum([alive is True for _, alive in states]) < 2:  # of two live clients, neither speaks for the other's agents
        for state, _ in states:
            if _started_at(state) == presence.started_at:
                _apply_state(reader, state, presence)

    turn_is_over = main.endings or (main.seen_at or 0) < max(presence.started_at or 0, presence.settled_at.get(MAIN, 0))
    for call_id, tool, _, _ in () if turn_is_over else main.in_flight:
        unstarted = tool in NEED_PERMISSION and call_id not in main.notes.get("started", ())
        if tool in QUESTIONS or (unstarted and writes_state and not states and not calling):
            presence.waiting.add(main.id)
    if reader.notes.get("teammates") and layout.home:
        _find_departed(reader, presence)
    return presence


def process_alive(state: Json) -> bool | None:
    """None unless the pid provably belongs to this machine and this pid namespace."""
    try:
        domain = f"linux:{read_bytes('/etc/machine-id').decode().strip()}:{os.readlink('/proc/self/ns/pid')}"
    except (OSError, ValueError):
        return None
    if state.get("pidDomain") != domain or not count(state.get("pid")):
        return None
    fields = read_bytes(f"/proc/{count(state['pid'])}/stat").rpartition(b")")[2].decode().split()
    return len(fields) > 19 and fields[0] != "Z" and fields[19] == str(state.get("procStart", fields[19]))


def _states(reader: Reader, *, probe: bool, calling: bool) -> list[tuple[Json, bool | None]]:
    """The state files of this session, each with whether its process lives."""
    folder, session = reader.layout.states, reader.layout.id
    if not folder:
        return []
    pid = os.environ.get("CLAUDE_PID", "") if calling else ""
    own = read_json(f"{folder}/{pid}.json") if pid.isdecimal() else {}
    found: list[tuple[Json, bool | None]] = [(own, True)] if own.get("sessionId") == session else []
    if found:
        since = _started_at(own)
        if not any(not e.finished and (e.seen_at or since) < since for e in reader.agents.entries.values()):
            return found  # only older work could belong to a second client
    for name in list_folder(folder):
        if name.endswith(".json") and name != f"{pid}.json":
            state = read_json(f"{folder}/{name}")
            if state.get("sessionId") == session:
                found.append((state, process_alive(state) if probe else None))
    return found


def _started_at(state: Json) -> float:
    return moment(state.get("startedAt")) or 0


def _apply_state(reader: Reader, state: Json, presence: Presence) -> None:
    status, main = text(state.get("status")), reader.agents.main
    since = moment(state.get("statusUpdatedAt")) or 0
    presence.settled_at = dict.fromkeys(NOTHING_PENDING.get(status, ()), since)
    if status != "waiting":
        return
    presence.waiting.add(main.id)
    # The file does not say who asks. If just one member is inside a tool, which it called just then, it is that one.
    members = [entry for entry in (main, *reader.agents.entries.values()) if not entry.endings]
    in_tools = [entry for entry in members if any(call[1] not in SPAWN_TOOLS for call in entry.in_flight)]
    if (
        len(in_tools) == 1
        and since - (in_tools[0].worked_at or 0) < ASKS_WITHIN
        and state.get("waitingFor") != "dialog open"
    ):
        presence.waiting.add(in_tools[0].id)


def _find_departed(reader: Reader, presence: Presence) -> None:
    """A pane can exit without a word, but it is taken off its team's list."""
    panes = [entry for entry in reader.agents.entries.values() if "pane" in entry.notes and not entry.finished]
    for team in {entry.team for entry in panes if entry.team and is_plain_name(entry.team)}:
        members = objects(read_json(f"{reader.layout.home}/teams/{team}/config.json").get("members"))
        names = [member.get("name") for member in members]
        presence.gone |= {entry.id for entry in panes if names and entry.team == team and entry.name not in names}
