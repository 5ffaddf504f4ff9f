"""Workflows: a folder of agents with a journal, and a summary that appears when the run ends."""

from __future__ import annotations

from subagent_hud.agents.entry import COMPLETED, FAILED, WORKFLOW
from subagent_hud.clients.claude.agent_files import adopt_files
from subagent_hud.clients.claude.notices import ENDINGS
from subagent_hud.fields import moment, text
from subagent_hud.storage.files import is_plain_name, list_folder, read_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subagent_hud.agents.entry import AgentEntry
    from subagent_hud.clients.claude import Reader


def adopt_workflows(reader: Reader) -> None:
    """Runs whose launch is not in the transcript: not yet, or not since /clear."""
    for run_id in list_folder(f"{reader.layout.subagents}/workflows"):
        if is_plain_name(run_id) and run_id not in reader.agents:
            workflow = reader.agents.spawn(run_id, None, WORKFLOW)
            for script in list_folder(f"{reader.layout.folder}/workflows/scripts"):
                if script.endswith(f"-{run_id}.js"):
                    workflow.hint(name=script.removesuffix(f"-{run_id}.js"))


def follow_workflow(reader: Reader, workflow: AgentEntry) -> None:
    folder, tail = f"{reader.layout.subagents}/workflows/{workflow.id}", reader.tail
    if tail.changed(folder, workflow.notes, "folder"):
        adopt_files(reader, folder, workflow)
    for record in tail.records(f"{folder}/journal.jsonl", workflow.notes):
        agent_id, kind = text(record.get("agentId")), record.get("type")
        if not is_plain_name(agent_id):
            continue
        if kind == "started":
            agent = reader.agents.spawn(agent_id, None)
            agent.workflow_id, agent.notes["agent"] = workflow.id, agent_id
            agent.hint(description=record.get("label"))
            workflow.describe(phase=record.get("phase"))
        elif kind in ("result", "failed"):
            reader.agents[agent_id].end(COMPLETED if kind == "result" else FAILED, None)

    summary_path = f"{reader.layout.folder}/workflows/{workflow.id}.json"
    if tail.changed(summary_path, workflow.notes, "summary"):
        summary = read_json(summary_path)
        workflow.hint(name=summary.get("workflowName"), description=summary.get("summary"))
        if status := ENDINGS.get(text(summary.get("status"))):
            workflow.end(status, moment(summary.get("timestamp")))
