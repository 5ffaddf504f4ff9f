"""Logs that do not say which launch call they belong to, or that lie outside the session's folder."""

from __future__ import annotations

import os

from subagent_hud.clients.base import forget_oldest
from subagent_hud.clients.claude import records
from subagent_hud.clients.claude.agent_files import apply_meta
from subagent_hud.clients.claude.layout import META
from subagent_hud.clients.claude.tools import prompt_key
from subagent_hud.fields import text
from subagent_hud.storage.files import is_plain_name, list_folder, modified_at, read_json
from subagent_hud.storage.tail import StartOver, Tail, first_records, stamp_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from subagent_hud.agents.entry import AgentEntry, Time
    from subagent_hud.clients.claude import Reader
    from subagent_hud.fields import Json

MOST_CHAINED = 500
SLACK = 60  # seconds by which a file's time may differ from its records'


def opening(path: str) -> Json:
    """A log's first conversation record."""
    first = first_records(path, 200)
    return next((record for record in first if records.Record(record).kind in ("user", "assistant")), {})


def inline_owner(reader: Reader, record: Json) -> AgentEntry | None:
    """1.0 writes agents' records into the main transcript, chained from one that repeats the call's prompt."""
    if agent_id := text(record.get("agentId")):
        has_log = reader.source.path and is_plain_name(agent_id)
        has_log = has_log and os.path.exists(reader.layout.agent_file(agent_id) + ".jsonl")
        return None if has_log else reader.agents[agent_id]
    chains = reader.notes.setdefault("chains", {})
    call_id = chains.get(text(record.get("parentUuid")))
    if not call_id and not record.get("parentUuid"):
        first = records.Record(record)
        if call_id := _matching_call(reader, prompt_key(first.words), None, first.at):
            del reader.notes["untied"][call_id]
    if not call_id:
        return None
    chains[text(record.get("uuid"))] = call_id
    forget_oldest(chains, MOST_CHAINED)
    return reader.agents[call_id]


def tie_strays(reader: Reader) -> None:
    """Up to 2.1.119, only its opening ties a running agent's log to its call. A teammate's name does."""
    strays = reader.notes.setdefault("strays", {})
    if text(reader.notes.get("version")).startswith("2.0.") and _project_changed(reader, reader.notes):
        since = min(at or 0 for _, _, at in reader.notes["untied"].values())
        for name, path in _recent_logs(reader, since):
            id = name.removeprefix("agent-")
            if id != name and id not in reader.agents and opening(path).get("sessionId") == reader.notes["session"]:
                strays.setdefault(id, (path, None))
    for agent_id, (path, known) in list(strays.items()):
        if not known and (record := opening(path)):
            first = records.Record(record)
            name = text(read_json(path.removesuffix(".jsonl") + META).get("name"))
            known = prompt_key(first.words) if first.kind == "user" else None, name, first.at
            strays[agent_id] = path, known
        if known and (call_id := _matching_call(reader, *known)):
            records.tie(reader, call_id, agent_id).notes.update(guessed=True, path=path)
            reader.tail.moved = True


def _matching_call(reader: Reader, prompt: bytes | None, name: str | None, at: Time) -> str | None:
    """The untied call that was open when a log began. In 2.0 a log can open with a reply, and so has no prompt."""
    matches = []
    for call_id, (call_prompt, call_name, called_at) in reader.notes.get("untied", {}).items():
        if prompt in (call_prompt, None) or (name and name == call_name):
            ending = reader.agents[call_id].endings[:1]
            slack = 0 if prompt is None else SLACK
            if not (at and called_at) or (called_at - slack <= at and (not ending or at <= ending[0][0])):
                matches.append(call_id)
    return matches[0] if matches and (prompt is not None or len(matches) == 1) else None


def find_pane(reader: Reader, teammate: AgentEntry) -> None:
    """A teammate in a tmux pane writes a transcript of its own, beside the lead's."""
    if not _project_changed(reader, teammate.notes):
        return
    for _, path in _recent_logs(reader, teammate.started_at or 0):
        record = opening(path)
        started_at = records.Record(record).at or 0
        if not record:
            teammate.notes.pop("project", None)  # it may be the one, once it has a prompt: look again
        elif (record.get("teamName"), record.get("agentName")) == (teammate.team, teammate.name) and (
            (teammate.started_at or 0) <= started_at < teammate.notes.get("opened_at", float("inf"))
        ):
            teammate.notes.update(path=path, opened_at=started_at)


def carry_over(reader: Reader, agent_id: str, meta: Json, *, writes_here: bool) -> bool:
    """Whether an agent whose log did not begin in this session is part of it.

    /clear copies every meta into the new session, those of ended agents too, and leaves the logs behind.
    """
    if not writes_here and (meta.get("finished") or meta.get("stoppedByUser")):
        return False
    entry = reader.agents[agent_id]
    if "earlier" not in entry.notes:
        entry.notes["earlier"] = {path: stamp_of(path) for path in _earlier_logs(reader, agent_id)}
        apply_meta(reader, entry, meta)
        for path in entry.notes["earlier"]:
            entry.hint(born_in=path.split("/")[-3])
            try:
                for record in Tail().records(path, {}, skip=reader.skip):
                    records.track(reader, records.Record(record), entry)
            except OSError:
                continue
        entry.notes["ended_before"] = entry.finished
    return writes_here or not entry.notes["ended_before"]


def check_earlier_logs(reader: Reader, entry: AgentEntry) -> None:
    """They were read ahead of its log in this session, so a change to them means starting over."""
    stamps = entry.notes["earlier"]
    if any(stamp_of(path) != stamp for path, stamp in stamps.items()):
        raise StartOver
    if not stamps and not entry.notes.get("log") and _earlier_logs(reader, entry.notes["agent"]):
        raise StartOver


def _earlier_logs(reader: Reader, agent_id: str) -> list[str]:
    project = reader.layout.project
    others = [name for name in list_folder(project) if "." not in name and name != reader.layout.id]
    logs = [f"{project}/{name}/subagents/agent-{agent_id}.jsonl" for name in others]
    return sorted(filter(os.path.isfile, logs), key=modified_at)


def _project_changed(reader: Reader, marks: Json) -> bool:
    return reader.tail.changed(reader.layout.project, marks, "project")


def _recent_logs(reader: Reader, since: float) -> Iterator[tuple[str, str]]:
    """File times only spare us from opening a project's whole history."""
    for name in sorted(list_folder(reader.layout.project)):
        path = f"{reader.layout.project}/{name}"
        if name.endswith(".jsonl") and name[:-6] != reader.layout.id and modified_at(path) >= since - SLACK:
            yield name[:-6], path
