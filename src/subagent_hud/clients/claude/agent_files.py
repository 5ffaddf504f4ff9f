"""An agent's own two files: its log, and the meta that says what it is."""

from __future__ import annotations

import os

from subagent_hud.clients.base import forget_oldest
from subagent_hud.clients.claude import records
from subagent_hud.clients.claude.layout import META
from subagent_hud.fields import text
from subagent_hud.storage.files import list_folder, read_bytes, read_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subagent_hud.agents.entry import AgentEntry
    from subagent_hud.clients.claude import Reader
    from subagent_hud.fields import Json

OWN_MODEL_CALLS = "acompact-", "aprompt_suggestion-"  # files of these lie among the agents' (2.1.39)
MOST_STRAYS = 200
CONTINUED = b'{"parentUuid":"'  # opens a log whose agent began elsewhere; a first record has no parent


def adopt_files(reader: Reader, folder: str, workflow: AgentEntry | None = None) -> None:
    """Create the agents whose files are in a folder and that no launch call has introduced."""
    names = list_folder(folder)
    logs = {name[6:-6] for name in names if name.startswith("agent-") and name.endswith(".jsonl")}
    metas = {name[6 : -len(META)] for name in names if name.startswith("agent-") and name.endswith(META)}
    for id in sorted(id for id in logs | metas if id not in reader.agents and not id.startswith(OWN_MODEL_CALLS)):
        stem = f"{folder}/agent-{id}"
        meta = read_json(stem + META) if id in metas else {}
        if not workflow and not meta.get("toolUseId"):
            strays = reader.notes.setdefault("strays", {})
            strays.setdefault(id, (stem + ".jsonl", None))
            forget_oldest(strays, MOST_STRAYS)
        if not meta:
            continue
        head = read_bytes(stem + ".jsonl", len(CONTINUED))
        if id in logs and len(head) < len(CONTINUED):
            reader.notes.pop("subagents", None)  # too early to tell, and writing to it will not change the folder
        if not workflow and CONTINUED.startswith(head):
            from subagent_hud.clients.claude.strays import carry_over

            if not carry_over(reader, id, meta, writes_here=head == CONTINUED):
                continue
        if call_id := text(meta.get("toolUseId")):
            records.tie(reader, call_id, id)
        entry = reader.agents.spawn(id, None)
        entry.notes["agent"] = id
        entry.workflow_id = workflow.id if workflow else None
        apply_meta(reader, entry, meta)


def apply_meta(reader: Reader, entry: AgentEntry, meta: Json) -> None:
    if not meta:
        return
    entry.notes["meta"] = True
    teammate = meta.get("taskKind") == "in_process_teammate"
    entry.describe(
        type=meta.get("spawnedAgentType" if teammate else "agentType"),  # a teammate's agentType is its name
        name=meta.get("name"),
        description=meta.get("description"),
        team=teammate and (meta.get("teamName") or "team"),
    )
    if teammate:
        reader.notes.setdefault("teammates", {}).setdefault(entry.name or "", entry.id)
    entry.hint(asked_model=meta.get("model") != "inherit" and meta.get("model"))
    if parent := text(meta.get("parentAgentId")):
        entry.hint(parent_id=reader.agents[parent].id)
    reader.tail.moved = True


def find_files(reader: Reader, entry: AgentEntry) -> None:
    """For an agent whose log or meta has not been seen yet."""
    notes = entry.notes
    if "pane" in notes and "path" not in notes:
        from subagent_hud.clients.claude.strays import find_pane

        find_pane(reader, entry)
    if "agent" not in notes:
        return
    beside = f"{reader.layout.project}/agent-{notes['agent']}.jsonl"  # 2.0
    if "log" not in notes and os.path.exists(beside):
        notes["path"] = beside
    if "meta" not in notes:
        apply_meta(reader, entry, read_json(reader.layout.agent_file(notes["agent"], entry.workflow_id) + META))
