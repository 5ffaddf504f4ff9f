"""Running the product, and writing Claude Code sessions for it to read."""

import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from subagent_hud.clients.finding import find_source
from subagent_hud.fields import iso, moment
from subagent_hud.render.document import document
from subagent_hud.session import KEEP_ALL, Session
from subagent_hud.settings.config import Config

FIXTURES = Path(__file__).parent.parent / "fixtures"
COMMAND = [sys.executable, "-I", "-c", "from subagent_hud.cli import main; main()"]
UUID = "00000000-0000-4000-8000-000000000000"
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX processes and files")


def run(*arguments, stdin=b"", **env):
    data = stdin if isinstance(stdin, bytes) else json.dumps(stdin).encode()
    call = [*COMMAND, *map(str, arguments)]
    result = subprocess.run(call, input=data, capture_output=True, env=os.environ | env, timeout=60)
    result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode()
    return result


def hud(*arguments, stdin=b"", **env):
    """The plain output of a run that must succeed."""
    result = run(*arguments, stdin=stdin, **({"NO_COLOR": "1"} | env))
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def read(path, now=None, *, keep=KEEP_ALL, cache=None, session_id=""):
    """What `--json --now` prints, without starting a process."""
    session = Session(find_source(str(path), "", session_id), Config(), keep, cache)
    assert session.refresh()
    session.save()
    return document(session.snapshot(moment(now), replay=True))


def statuses(report):
    return {agent["description"]: agent["status"] for agent in report["agents"]}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(
        content
        if isinstance(content, bytes)
        else (content if isinstance(content, str) else json.dumps(content)).encode()
    )
    return path


def append(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8", newline="") as file:
        file.writelines(json.dumps(record, separators=(",", ":")) + "\n" for record in records)


def configure(home, toml):
    return write(home / "config/subagent-hud/config.toml", toml)


def copy_recording(recording, target):
    """Returns the copy's transcript, and the truth."""
    recording = FIXTURES / recording
    shutil.copytree(recording, target, dirs_exist_ok=True, copy_function=shutil.copyfile)
    for path in (target, *target.rglob("*")):
        path.chmod(0o700)
    for path in (
        [*target.rglob("events.jsonl"), *target.rglob("workspace.yaml")] if (target / "project").is_dir() else ()
    ):
        path.write_bytes(path.read_bytes().replace(b"/home/dev/project", (target / "project").as_posix().encode()))
    truth = json.loads((recording / "truth.json").read_bytes())
    return target / truth["transcript"], truth


def eventually(check, seconds=15):
    deadline = time.monotonic() + seconds
    while not (result := check()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return result


class Log:
    """Writes records in release 2.1.358's shape and key order. Each takes a second; `by` names an agent's own file."""

    def __init__(self, home, id="s1", folder=None):
        self.id, self.cwd, self.home = id, str(folder or home / "shop"), home / ".claude"
        self.path = self.home / "projects" / re.sub(r"[^A-Za-z0-9]", "-", self.cwd) / f"{id}.jsonl"
        self.now, self.version, self.ids = int(time.time()) - 100, "2.1.358", itertools.count()

    def file(self, agent, suffix=".jsonl"):
        return self.path.with_suffix("") / "subagents" / f"agent-{agent}{suffix}" if agent else self.path

    def raw(self, record, by=None):
        append(self.file(by), record)

    def add(self, body, by=None, **extra):
        self.now += 1
        head = {"parentUuid": UUID if self.file(by).exists() else None, "isSidechain": bool(by)}
        tail = {"timestamp": iso(self.now), "cwd": self.cwd, "sessionId": self.id, "version": self.version}
        self.raw(head | ({"agentId": by} if by else {}) | body | tail | extra, by)

    def prompt(self, words="Go on", by=None, **extra):
        self.add({"type": "user", "message": {"role": "user", "content": words}}, by, **extra)

    def assistant(self, blocks, by=None, *, stop="tool_use", tokens=1000, id=None, model="claude-opus-5-6", **extra):
        message = {"id": id or f"msg_{next(self.ids)}", "role": "assistant", "model": model, "content": blocks}
        message |= {"stop_reason": stop, "usage": {"input_tokens": tokens}}
        self.add({"message": message, "type": "assistant"}, by, **extra)

    def say(self, words="Done.", by=None, **options):
        self.assistant([{"type": "text", "text": words}], by, **({"stop": "end_turn"} | options))

    def call(self, tool, by=None, *, id=None, tokens=1000, **arguments):
        id = id or f"toolu_{next(self.ids):024}"
        self.assistant([{"type": "tool_use", "name": tool, "input": arguments, "id": id}], by, tokens=tokens)
        return id

    def result(self, call, words="ok", details=None, by=None, *, error=False, **extra):
        block = {"tool_use_id": call, "type": "tool_result", "content": words} | ({"is_error": True} if error else {})
        self.add({"type": "user", "message": {"role": "user", "content": [block]}}, by, toolUseResult=details, **extra)

    def use(self, tool, details=None, by=None, words="ok", **arguments):
        self.result(self.call(tool, by, **arguments), words, details, by)

    def launch(self, agent, by=None, *, tool="Agent", **arguments):
        """A background agent whose description is its id."""
        arguments = {"description": agent, "prompt": f"Do {agent}", "subagent_type": "Explore"} | arguments
        call = self.call(tool, by, id=f"call_{agent}", **arguments)
        self.result(call, "Async agent launched", {"status": "async_launched", "agentId": agent}, by)
        self.meta(
            agent,
            agentType=arguments["subagent_type"],
            description=arguments["description"],
            toolUseId=call,
            parentAgentId=by,
        )
        self.prompt(arguments["prompt"], agent)

    def meta(self, agent, **fields):
        write(self.file(agent, ".meta.json"), fields)

    def notify(self, agent, status="completed", **options):
        self.now += 1
        content = notice(agent, status, **options)
        self.raw({"type": "queue-operation", "operation": "enqueue", "timestamp": iso(self.now), "content": content})
        return content

    def finished(self, *agents, status="completed"):
        for agent in agents:
            self.launch(agent)
            self.notify(agent, status)

    def end_turn(self, **counts):
        self.add({"type": "system", "subtype": "turn_duration"} | counts)

    def client(self, pid=1, status="busy", started=None, **fields):
        state = {"pid": pid, "sessionId": self.id, "startedAt": (started or self.now - 1000) * 1000, "status": status}
        return write(self.home / f"sessions/{pid}.json", state | {"statusUpdatedAt": self.now * 1000} | fields)

    def payload(self, **fields):
        return {
            "session_id": self.id,
            "transcript_path": str(self.path),
            "cwd": self.cwd,
            "model": {"display_name": "Opus"},
        } | fields

    def read(self, after=0, **options):
        return read(self.path, self.now + after, **options)

    def agent(self, description, after=0, **options):
        (agent,) = [agent for agent in self.read(after, **options)["agents"] if agent["description"] == description]
        return agent

    def show(self, *arguments, after=0):
        return hud(self.path, "--now", iso(self.now + after), *arguments).splitlines()

    def tick(self, *arguments, after=0, payload=None, **env):
        return hud("--now", iso(self.now + after), *arguments, stdin=self.payload(**payload or {}), **env).splitlines()


def notice(agent, status="completed", *, call=None, summary="Agent finished", result="Done", tokens=None):
    ids = (f"<task-id>{agent}</task-id>\n" if agent else "") + (f"<tool-use-id>{call}</tool-use-id>\n" if call else "")
    usage = f"<usage><subagent_tokens>{tokens}</subagent_tokens></usage>\n" if tokens else ""
    body = f"<status>{status}</status>\n<summary>{summary}</summary>\n<result>{result}</result>\n{usage}"
    return f"<task-notification>\n{ids}{body}</task-notification>"
