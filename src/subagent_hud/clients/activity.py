"""Words for what an agent is doing. Tool arguments hold secrets, so only what is listed here is taken from them."""

from __future__ import annotations

from subagent_hud.agents.entry import count_todos
from subagent_hud.fields import base_name, objects, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subagent_hud.agents.entry import Todos
    from subagent_hud.fields import Json

# Tool names, in lower case and without underscores, so that one entry serves several clients.
BOOKKEEPING = frozenset({
    "todowrite", "todoread", "todolist", "updatetodo", "updateplan", "reportintent", "sql", "toolsearch",
    "taskcreate", "taskupdate", "tasklist", "taskget",
})  # fmt: skip
FILE_TOOLS = frozenset({
    "read", "write", "edit", "multiedit", "notebookedit", "notebookread", "ls", "list", "listdir",
    "view", "create", "readfile", "writefile", "editfile", "searchreplace", "readmediafile", "viewimage",
})  # fmt: skip
SEARCH_TOOLS = frozenset({"grep", "glob", "rg", "websearch"})
SHELL_TOOLS = frozenset({"bash", "shell", "powershell", "execcommand", "shellcommand", "runterminalcommand"})
FETCH_TOOLS = frozenset({"webfetch", "fetchurl"})
SPAWN_TOOLS = frozenset({"agent", "task", "spawnsubagent", "agentswarm", "spawnagent"})
FILE_KEYS = "file_path", "path", "filePath", "target_file", "notebook_path", "target_directory"
LONGEST = 120


def describe_call(tool: str, arguments: Json) -> str | None:
    """`Read cart.py`, or a shell call's own description. None for bookkeeping, which is never shown."""
    kind, target = tool.lower().replace("_", ""), ""
    if kind in BOOKKEEPING:
        return None
    if kind in FILE_TOOLS:
        target = base_name(_first(arguments, FILE_KEYS))
    elif kind in SEARCH_TOOLS:
        pattern = _first(arguments, ("pattern", "query"))
        target = pattern and f'"{pattern[:LONGEST]}"'
    elif kind in SHELL_TOOLS:
        if description := text(arguments.get("description")).strip():
            return description[:LONGEST]
        target = _program(_first(arguments, ("command", "cmd")))
    elif kind in FETCH_TOOLS:
        target = _host(text(arguments.get("url")))
    elif kind in SPAWN_TOOLS:
        target = _first(arguments, ("description", "task_name"))
    elif kind == "applypatch":
        path = text(arguments.get("input"))[:2000].partition(" File: ")[2].partition("\n")[0]
        target = path.rpartition("/")[2]
    return f"{tool[:LONGEST]} {target[: LONGEST + 2]}".rstrip()


def read_todos(items: object, step_key: str) -> Todos | None:
    """From a list of objects, each with a step and a `status`."""
    return count_todos([(text(item.get(step_key)), text(item.get("status"))) for item in objects(items)])


def heading(markdown: str) -> str:
    """The `**Heading**` that opens a model's reasoning, which is the nearest thing to its intent."""
    start, title, *rest = [*markdown.lstrip().split("**", 2), ""]
    return title if not start and len(rest) > 1 else ""


def _first(arguments: Json, keys: tuple[str, ...]) -> str:
    return next((arguments[key] for key in keys if text(arguments.get(key))), "")


def _program(command: str) -> str:
    for word in command[:2000].split():
        if "=" not in word:
            name = word.rpartition("/")[2]
            return name if "@" not in word and all(c.isalnum() or c in "._-+" for c in name) else ""
        if not set(word).isdisjoint("\"'`\\({"):  # the value may go on past the space
            break
    return ""


def _host(url: str) -> str:
    """urllib.parse would cost more to import than the rest of a tick."""
    authority = url.partition("://")[2]
    for delimiter in "/?#\\":
        authority = authority.partition(delimiter)[0]
    host, _, port = authority.rpartition("@")[2].partition(":")
    return host if not port or port.isdigit() else ""  # else a `/` in a password cut the authority short
