"""Tool calls that start, stop, resume or report on agents, and their results."""

from __future__ import annotations

from subagent_hud.agents.entry import COMPLETED, FAILED, SHELL, STOPPED, WORKFLOW
from subagent_hud.clients.activity import read_todos
from subagent_hud.clients.base import forget_oldest
from subagent_hud.clients.claude.notices import ENDINGS, apply_status, element, spawn_skill
from subagent_hud.clients.claude.records import INTERRUPTED, SPAWN_TOOLS, tie
from subagent_hud.clients.reasons import brief_reason
from subagent_hud.fields import count, obj, parse_object, prose, text
from subagent_hud.storage.files import digest, is_plain_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subagent_hud.agents.entry import AgentEntry, Time
    from subagent_hud.clients.claude import Reader
    from subagent_hud.fields import Json

MOST_PENDING, MOST_UNTIED = 1000, 200
TASK_IDS = "task_id", "agentId", "shell_id", "bash_id"
KEPT_ARGUMENTS = *TASK_IDS, "run_in_background", "to", "taskId", "status", "subject", "owner"
CUT_OFF = "[Tool call interrupted"  # written on resume, for a call that a dead client left open
USER_STOPPED = INTERRUPTED, CUT_OFF, "The user doesn't want to proceed", "Interrupted by user"


def prompt_key(prompt: str) -> bytes:
    return digest(prompt.strip()[:4000])


def apply_call(reader: Reader, call: Json, owner: AgentEntry, at: Time) -> None:
    tool, call_id, arguments = call["name"], text(call.get("id")), obj(call.get("input"))
    kept: Json = {key: arguments[key] for key in KEPT_ARGUMENTS if isinstance(arguments.get(key), (str, int))}
    if tool == "TodoWrite" and isinstance(arguments.get("todos"), list):
        kept["before"] = owner.todos
        owner.todos = read_todos(arguments["todos"], "content")
    if not call_id:
        return
    pending = owner.notes.setdefault("pending", {})
    pending[call_id] = tool, at, kept
    forget_oldest(pending, MOST_PENDING)
    if tool in SPAWN_TOOLS:
        earlier = text(arguments.get("resume"))  # how releases without SendMessage continue an agent
        if earlier and earlier in reader.agents:
            reader.agents.link(earlier, call_id).resume(at)
        else:
            _launch(reader, call_id, arguments, owner, at)


def _launch(reader: Reader, call_id: str, arguments: Json, owner: AgentEntry, at: Time) -> None:
    if "launched" in reader.agents[call_id].notes:
        return
    entry = reader.agents.spawn(call_id, at, parent=owner)
    entry.notes["launched"] = True
    entry.hint(
        type=arguments.get("subagent_type"),
        name=arguments.get("name"),
        description=arguments.get("description"),
        asked_model=arguments.get("model") != "inherit" and arguments.get("model"),
    )
    if "agent" not in entry.notes:
        untied = reader.notes.setdefault("untied", {})
        untied[call_id] = prompt_key(text(arguments.get("prompt"))), entry.name, at
        forget_oldest(untied, MOST_UNTIED)


def apply_result(reader: Reader, record: Json, block: Json, owner: AgentEntry, at: Time) -> None:
    agents, call_id = reader.agents, text(block.get("tool_use_id"))
    details, words = obj(record.get("toolUseResult")), prose(block.get("content")).lstrip()
    early = "Agent" if "agentId" in details and details.get("status") != "forked" else None
    tool, called_at, arguments = owner.notes.get("pending", {}).pop(call_id, (early, at, {}))
    if tool not in SPAWN_TOOLS and not details:
        details = parse_object(words) if words.startswith("{") else {}  # agents' logs may omit toolUseResult
    task_id = next(filter(None, [text(arguments.get(key)) for key in TASK_IDS]), "")

    if tool in SPAWN_TOOLS and call_id:
        _launch_result(reader, record, block, words, at, background=arguments.get("run_in_background") is True)
    elif block.get("is_error") is True or details.get("success") is False:
        if "before" in arguments:
            owner.todos = arguments["before"]
    elif shell_id := text(details.get("backgroundTaskId")):
        agents.spawn(shell_id, at, SHELL)
    elif tool == "Skill" and details.get("status") == "forked" and text(details.get("agentId")):
        skill = spawn_skill(reader, details["agentId"], "/" + text(details.get("commandName")), owner, called_at)
        if not details.get("background"):
            skill.end(COMPLETED, at)
    elif tool == "Workflow" and is_plain_name(text(details.get("runId"))):
        workflow = agents.spawn(details["runId"], called_at, WORKFLOW)
        workflow.describe(name=details.get("workflowName"), description=details.get("summary"))
        workflow.resume(called_at)
        agents.link(workflow.id, text(details.get("taskId")) or workflow.id)
    elif tool == "SendMessage" and text(details.get("resumedAgentId")):
        agents[details["resumedAgentId"]].resume(called_at)
    elif tool == "SendMessage" and (id := reader.notes.get("teammates", {}).get(arguments.get("to"))):
        if not agents[id].finished:  # a message wakes a teammate, which may have no log that we can see
            agents[id].resume(called_at)
    elif tool in ("TaskStop", "KillShell", "KillBash"):
        if target := text(details.get("task_id")) or task_id:
            agents[reader.notes.get("teammates", {}).get(target.partition("@")[0], target)].end(STOPPED, at)
    elif tool in ("TaskOutput", "AgentOutputTool", "BashOutput"):
        _apply_output(reader, task_id, details, words, at)
    elif tool in ("TaskCreate", "TaskUpdate"):
        from subagent_hud.clients.claude.tasks import note_task

        note_task(reader, tool, arguments, details, words, owner, at)


def _launch_result(reader: Reader, record: Json, block: Json, words: str, at: Time, *, background: bool) -> None:
    call_id, details = block["tool_use_id"], obj(record.get("toolUseResult"))
    status = text(details.get("status"))
    if not status and words.startswith(("Async agent launched", "Spawned successfully")):
        status = "async_launched"
    agent_id = text(details.get("agentId")) or text(details.get("agent_id"))
    if not agent_id and status:
        agent_id = "".join(words.partition("agentId: ")[2].split(None, 1)[:1])
    entry = tie(reader, call_id, agent_id) if agent_id else reader.agents[call_id]
    entry.describe(asked_model=details.get("resolvedModel"))
    entry.hint(type=details.get("agentType") or details.get("agent_type"), description=details.get("description"))

    if block.get("is_error") is True or words.startswith(USER_STOPPED):
        ended = record.get("toolCallEnded")
        if ended or words.startswith(USER_STOPPED) or record.get("toolUseResult") == "User rejected tool use":
            entry.end(STOPPED, at, late=ended == "end_unknown" or words.startswith(CUT_OFF))
        else:
            entry.end(FAILED, at, brief_reason(words))
    elif status == "teammate_spawned":
        entry.describe(name=details.get("name"), team=text(details.get("team_name")) or "team")
        teammates = reader.notes.setdefault("teammates", {})
        teammates[entry.name or ""] = entry.id
        forget_oldest(teammates, MOST_UNTIED)
        if "@" in agent_id:
            entry.notes.pop("agent", None)
            entry.notes["pane"] = True
    elif status in ENDINGS or not (status or details.get("isAsync") or (background and "totalTokens" not in details)):
        entry.end(ENDINGS.get(status, COMPLETED), at)
        entry.report_totals(at, count(details.get("totalTokens")), count(details.get("totalToolUseCount")))


def _apply_output(reader: Reader, task_id: str, details: Json, words: str, at: Time) -> None:
    """A poll that timed out reports the status `running`, which ends nothing."""
    task = obj(details.get("task")) or details
    statuses = {id: obj(agent).get("status") for id, agent in obj(details.get("agents")).items()}
    if task_id := text(task.get("task_id")) or task_id:
        statuses.setdefault(task_id, task.get("status") or element(words.partition("<output>")[0], "status"))
    for id, status in statuses.items():
        apply_status(reader.agents[id], text(status), at)
