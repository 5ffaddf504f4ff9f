"""The demo's session, written as Claude Code would write it."""

import json
from pathlib import Path
from typing import NamedTuple

from subagent_hud.fields import Json, iso

LENGTH, BUSIEST = 20, 12.2  # seconds; at the latter, agents are running, nested, done and failed
OPUS, SONNET, HAIKU = "claude-opus-5-6", "claude-sonnet-5-6", "claude-haiku-5-5"
STEPS = "Map the code", "Test and review", "Write the report"


class Part(NamedTuple):
    id: str
    type: str
    model: str
    task: str
    start: float
    end: float
    tools: list[tuple[str, Json, str]]  # name, arguments, result
    reply: str
    name: str | None = None
    parent: str = ""


def _read(path: str) -> tuple[str, Json, str]:
    return (
        "Read",
        {"file_path": f"/srv/shop/{path}"},
        "1  import os\n2  from shop import db\n3  POOL = 5\n4  RETRIES = 3",
    )


def _grep(pattern: str) -> tuple[str, Json, str]:
    return "Grep", {"pattern": pattern}, "src/auth.py\ntests/conftest.py"


def _shell(command: str, result: str) -> tuple[str, Json, str]:
    return "Bash", {"command": command}, result


def _todos(steps: tuple[str, ...], done: int) -> tuple[str, Json, str]:
    statuses = ["completed"] * done + ["in_progress"] + ["pending"] * len(steps)
    return "TodoWrite", {"todos": [{"content": s, "status": t} for s, t in zip(steps, statuses, strict=False)]}, "Saved"


TESTING = "Read the cart code", "Run the tests", "Report"
CAST = [
    Part("a1", "Explore", HAIKU, "Map the auth flow", 0.6, 6.5,
         [_grep("issue_token"), _read("src/auth.py"), _read("src/session.py")],
         "Tokens are issued in `src/auth.py` and checked in `src/session.py`."),
    Part("a2", "general-purpose", OPUS, "Run the cart tests", 1.2, 17,
         [_todos(TESTING, 0), _read("src/cart.py"), _todos(TESTING, 1), _shell("pytest -q", "41 passed, 1 failed"),
          _shell("pytest --lf", "1 passed"), _todos(TESTING, 3)],
         "**42 tests pass.** One is flaky:\n\n- `test_discount` shares a fixture with `test_total`", name="tester"),
    Part("a3", "code-reviewer", SONNET, "Review db pooling", 1.8, 15.5,
         [_read("src/db.py"), _grep("POOL"), _shell("git log -3", "Raise the timeout"), _read("config/pool.toml")],
         "The pool of **5** is too small for 8 workers. Raise it to 16."),
    Part("a4", "Plan", OPUS, "Plan the migration", 4.5, 9.5, [_read("schema.sql")], "API Error: 429 rate limit"),
    Part("a5", "Explore", HAIKU, "Find flaky fixtures", 8, 14, [_read("tests/conftest.py"), _grep("fixture")],
         "`cart` is a module-scoped fixture that two tests change.", parent="a2"),
]  # fmt: skip


class Script:
    def __init__(self, folder: str, start: float) -> None:
        self.folder, self.start = Path(folder), start
        self.transcript = str(self.folder / "demo.jsonl")
        self.pending: list[tuple[float, Path, Json]] = []
        self._say(0, "", "user", "Review the shop backend")
        for done, at in enumerate((0.1, 6.8, 17.2, 17.8)):
            self._use(at, at + 0.1, "", _todos(STEPS, done))
        for part in CAST:
            self._act(part)
        self._say(18, "", "assistant", "The review is done.", stop_reason="end_turn", model=OPUS)
        self.pending.sort(key=lambda write: write[0])

    def write_until(self, seconds: float) -> None:
        while self.pending and self.pending[0][0] <= seconds:
            _, path, record = self.pending.pop(0)
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("a", encoding="utf-8") as file:
                file.write(json.dumps(record) + "\n")

    def _act(self, part: Part) -> None:
        launch = {"description": part.task, "subagent_type": part.type} | ({"name": part.name} if part.name else {})
        receipt = {"status": "async_launched", "agentId": part.id, "resolvedModel": part.model}
        self._use(part.start, part.start, part.parent, ("Agent", launch, "Async agent launched."), receipt)
        self._say(part.start, part.id, "user", f"{part.task}, and report what you find.")
        pace = (part.end - part.start - 0.8) / len(part.tools)
        for index, tool in enumerate(part.tools):
            at = part.start + 0.5 + index * pace
            self._use(at, at + pace * 0.9, part.id, tool)
        failed = part.reply.startswith("API Error")
        self._say(part.end, part.id, "assistant", part.reply, {"isApiErrorMessage": failed}, stop_reason="end_turn")
        status = "failed" if failed else "completed"
        notice = f"<task-notification><task-id>{part.id}</task-id><status>{status}</status></task-notification>"
        self._write(part.end + 0.01, "", {"type": "queue-operation", "operation": "enqueue", "content": notice})

    def _use(self, at: float, until: float, who: str, tool: tuple[str, Json, str], details: Json | None = None) -> None:
        name, arguments, result = tool
        id, actor = f"toolu_{len(self.pending):02}", next((part for part in CAST if part.id == who), None)
        tokens = round(9000 + 700 * len(actor.task) + 900 * (at - actor.start)) if actor else 0
        call = {"type": "tool_use", "id": id, "name": name, "input": arguments}
        self._say(at, who, "assistant", [call], model=actor.model if actor else OPUS, usage={"input_tokens": tokens})
        answer = {"type": "tool_result", "tool_use_id": id, "content": result}
        self._say(until, who, "user", [answer], {"toolUseResult": details} if details else {})

    def _say(
        self, at: float, who: str, role: str, content: object, extra: Json | None = None, **message: object
    ) -> None:
        self._write(at, who, {"type": role, "message": {"role": role, "content": content, **message}} | (extra or {}))

    def _write(self, at: float, who: str, record: Json) -> None:
        path = self.folder / "demo" / "subagents" / f"agent-{who}.jsonl" if who else Path(self.transcript)
        origin: Json = {"isSidechain": True, "agentId": who} if who else {"cwd": "/srv/shop"}
        self.pending.append((at, path, record | origin | {"timestamp": iso(self.start + at)}))
