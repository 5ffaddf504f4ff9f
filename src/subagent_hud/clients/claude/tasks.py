"""The task list, which the main agent, foreground agents and teammates share."""

from __future__ import annotations

import os

from subagent_hud.agents.entry import LONGEST_TEXT, count_todos
from subagent_hud.clients.base import forget_oldest
from subagent_hud.fields import obj, text
from subagent_hud.storage.files import list_folder, read_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subagent_hud.agents.entry import AgentEntry, Time
    from subagent_hud.clients.claude import Reader
    from subagent_hud.fields import Json

MOST_TASKS = 500
CLEARED_AFTER = 5  # seconds after its last task is completed, the client deletes a list


def note_task(reader: Reader, tool: str, arguments: Json, details: Json, words: str, by: AgentEntry, at: Time) -> None:
    """Each field keeps its latest value, since the logs that edit the list are read one after another."""
    created = obj(details.get("task"))
    id = created.get("id") or details.get("taskId") or arguments.get("taskId") or words.partition("#")[2].split(" ")[0]
    status = obj(details.get("statusChange")).get("to") or arguments.get("status")
    changes = {"subject": created.get("subject") or arguments.get("subject"), "owner": arguments.get("owner")}
    if tool == "TaskCreate":
        changes |= {"status": "pending", "created": "yes"}
    else:
        changes["status"] = status
        changes["owner"] = changes["owner"] or (status == "in_progress" and by.team and by.name)
    tasks = reader.notes.setdefault("tasks", {})
    task = tasks.setdefault(str(id)[:LONGEST_TEXT], {})
    for field, value in changes.items():
        if text(value) and (at or 0) >= task.get(field, ("", 0))[1]:
            task[field] = text(value)[:LONGEST_TEXT], at or 0
    forget_oldest(tasks, MOST_TASKS)


def share_out_tasks(reader: Reader) -> None:
    """The whole list is the session's progress, and the tasks that an agent owns are that agent's."""
    logged = _logged_tasks(reader.notes.get("tasks", {}))
    folder = next(filter(os.path.isdir, reader.layout.task_lists), None)
    tasks = _stored_tasks(reader, folder) if folder else logged
    if not tasks and all(status in ("completed", "deleted") for _, status, _ in logged):
        tasks = logged  # the files are deleted once all are done
    for entry in (reader.agents.main, *reader.agents.entries.values()):
        own = [(step, status) for step, status, owner in tasks if not entry.id or (owner and owner == entry.name)]
        if own or entry.notes.get("has_tasks"):
            entry.todos, entry.notes["has_tasks"] = count_todos(own), bool(own)


def _logged_tasks(tasks: Json) -> list[tuple[str, str, str]]:
    current: list[tuple[str, str, str]] = []
    all_done_at = 0.0
    for task in sorted((task for task in tasks.values() if "created" in task), key=lambda task: task["created"][1]):
        if all_done_at and task["created"][1] - all_done_at > CLEARED_AFTER:
            current, all_done_at = [], 0
        status, changed_at = task["status"]
        all_done_at = max(all_done_at, changed_at if status in ("completed", "deleted") else float("inf"))
        current.append((task.get("subject", ("",))[0], status, task.get("owner", ("",))[0]))
    return current


def _stored_tasks(reader: Reader, folder: str) -> list[tuple[str, str, str]]:
    names = sorted((name for name in list_folder(folder) if name.endswith(".json")), key=lambda n: (len(n), n))
    before = reader.notes.get("task_files", {})
    files = reader.notes["task_files"] = {name: before.get(name, {}) for name in names[:MOST_TASKS]}
    for name, file in files.items():
        if reader.tail.changed(f"{folder}/{name}", file, "stamp") and (task := read_json(f"{folder}/{name}")):
            file["task"] = tuple(text(task.get(key))[:LONGEST_TEXT] for key in ("subject", "status", "owner"))
    return [file["task"] for file in files.values() if "task" in file]
