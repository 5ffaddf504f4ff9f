"""Synthetic sessions of any size for each client, each in a home folder of its own."""

import json
import random
import sqlite3
import subprocess
import sys
import time
import uuid
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

LATIN = [
    "def",
    "return",
    "self",
    '"value"',
    "result\n",
    "config",
    "token",
    "path",
    "assert",
    "==",
    "()",
    "{}",
    "é",
    "\\d+",
]
CJK = ["関数", "返す", "設定", '"値"', "結果\n", "测试", "경로", "🙂"]


def iso(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class Session:
    """A subclass writes its client's records for `start`, `launch`, `work` and `finish`. None is the main agent."""

    client = ""
    payload = None  # for clients that run a status line

    def __init__(self, home, mb, finished, running, seed, *, cjk=False):
        self.home, self.project = home, home / "project"
        self.project.mkdir(parents=True)
        self.chance, self.files, self.written = random.Random(seed), {}, 0
        self.corpus = " ".join(self.chance.choices(CJK if cjk else LATIN, k=100_000))
        self.clock, self.count = time.time() - 86400, 0
        self.id = self.new_id()
        self.start()
        for step in range(finished + 1):
            while self.written < mb * 1e6 * (step + 1) / (finished + 1):
                self.work(None)
            if step < finished:
                self.finish(self.agent())
                self.flush()
        self.clock = time.time() - 60
        self.running = [self.agent() for _ in range(running)]
        self.flush()

    def agent(self):
        agent, written = self.new_id(), self.written
        self.launch(agent, f"Inspect {self.corpus[:12]} {self.count}")
        for _ in range(self.chance.randrange(3, 12)):
            self.work(agent)
        self.written = written
        return agent

    def grow(self):
        """What a second brings: one tool call and its result for each of up to 8 running agents."""
        self.clock = time.time()
        for agent in self.chance.sample(self.running, min(len(self.running), 8)):
            self.work(agent)
        self.flush()

    def new_id(self):
        return str(uuid.UUID(int=self.chance.getrandbits(128), version=4))

    def now(self):
        self.clock += 0.001
        self.count += 1
        return self.clock

    def text(self, median=1200):
        size = min(int(median * self.chance.lognormvariate(0, 1.3)), 100_000)
        start = self.chance.randrange(len(self.corpus) - size)
        return self.corpus[start : start + size]

    def file_name(self):
        return f"src/module_{self.count}.py"

    def append(self, path, record):
        if path not in self.files:
            path.parent.mkdir(parents=True, exist_ok=True)
            self.files[path] = path.open("ab")
        self.written += self.files[path].write(
            json.dumps(record, separators=(",", ":"), ensure_ascii=False).encode() + b"\n"
        )

    def put(self, path, content):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(content))

    def flush(self):
        while self.files:
            self.files.popitem()[1].close()


class Claude(Session):
    client = "claude"

    def start(self):
        slug = "".join(c if c.isalnum() else "-" for c in str(self.project))
        self.path = self.home / f".claude/projects/{slug}/{self.id}.jsonl"
        self.payload = {"session_id": self.id, "transcript_path": str(self.path), "cwd": str(self.project)}
        self.payload |= {"model": {"display_name": "Opus"}, "context_window": {"used_percentage": 42}}

    def log(self, agent, suffix=".jsonl"):
        return self.path.with_suffix("") / f"subagents/agent-{agent}{suffix}" if agent else self.path

    def turn(self, agent, body, parent=True):
        head = {"parentUuid": self.new_id() if parent else None, "isSidechain": bool(agent)} | (
            {"agentId": agent} if agent else {}
        )
        tail = {"timestamp": iso(self.now()), "cwd": str(self.project), "sessionId": self.id, "version": "2.1.358"}
        self.append(self.log(agent), head | body | tail)

    def use(self, agent, name, arguments, output, details):
        call = {"type": "tool_use", "id": f"toolu_{self.new_id()[:24]}", "name": name, "input": arguments}
        message = {"id": self.new_id(), "role": "assistant", "model": "claude-opus-5-6", "content": [call]}
        self.turn(
            agent,
            {"message": message | {"stop_reason": "tool_use", "usage": {"input_tokens": 9000}}, "type": "assistant"},
        )
        result = {"role": "user", "content": [{"tool_use_id": call["id"], "type": "tool_result", "content": output}]}
        self.turn(agent, {"type": "user", "message": result, "toolUseResult": details})
        self.append(self.log(agent), {"type": "api-request-blob", "message": result})
        return call["id"]

    def work(self, agent):
        self.use(agent, "Read", {"file_path": self.file_name()}, output := self.text(), {"content": output})

    def launch(self, agent, task):
        call = self.use(None, "Agent", {"description": task}, "Async", {"status": "async_launched", "agentId": agent})
        self.put(self.log(agent, ".meta.json"), {"agentType": "Explore", "description": task, "toolUseId": call})
        self.turn(agent, {"type": "user", "message": {"role": "user", "content": self.text()}}, parent=False)

    def finish(self, agent):
        notice = f"<task-notification><task-id>{agent}</task-id><status>completed</status></task-notification>"
        self.append(
            self.path,
            {"type": "queue-operation", "operation": "enqueue", "timestamp": iso(self.now()), "content": notice},
        )

    def add_images(self, count):
        for _ in range(count):
            self.use(None, "Read", {}, [{"type": "image", "source": {"data": "QUJD" * (8 << 20)}}], {})
        self.flush()


class Generated(Claude):
    """From an outside generator that takes `DIR --mb --agents --running --seed`, and writes DIR/stdin.json."""

    def __init__(self, generator, home, mb, finished, running, seed):
        super().__init__(home, 0, 0, 0, seed)
        sizes = ["--mb", mb, "--agents", finished, "--running", running, "--seed", seed]
        subprocess.run([sys.executable, generator, home / ".claude", *map(str, sizes)], check=True)
        self.payload = json.loads((home / ".claude/stdin.json").read_bytes())
        self.path = Path(self.payload["transcript_path"])
        metas = self.path.with_suffix("").glob("subagents/*.meta.json")
        self.running = [meta.name[6:-10] for meta in metas if "finished" not in meta.read_text()]


class Copilot(Session):
    client, mode = "copilot", "sync"

    def start(self):
        self.path = self.home / f".copilot/session-state/{self.id}/events.jsonl"
        self.payload = {
            "session_id": self.id,
            "transcript_path": str(self.path.parent),
            "cwd": str(self.project),
            "ai_used": {},
        }
        self.event("session.start", None, context={"cwd": str(self.project)})
        self.path.with_name("workspace.yaml").write_text(f"cwd: {self.project}\n")

    def event(self, kind, agent, **data):
        self.append(
            self.path, {"type": kind, "data": data, "agentId": agent, "id": self.new_id(), "timestamp": iso(self.now())}
        )

    def work(self, agent):
        call = self.new_id()
        self.event("session.usage_record", agent, usage={"model": "claude-sonnet-4.6", "inputTokens": 9000})
        self.event("assistant.message", agent, content=self.text(200), toolRequests=[{"name": "view"}])
        self.event(
            "tool.execution_start", agent, toolCallId=call, toolName="view", arguments={"path": self.file_name()}
        )
        self.event(
            "tool.execution_complete",
            agent,
            toolCallId=call,
            result={"content": (output := self.text()), "detailedContent": output},
        )

    def launch(self, agent, task):
        self.event(
            "tool.execution_start", None, toolCallId=f"call_{agent}", toolName="task", arguments={"description": task}
        )
        self.event("subagent.started", agent, toolCallId=f"call_{agent}", agentName="explore", executionMode=self.mode)
        self.event("system.message", agent, content=self.corpus[:20_000])

    def finish(self, agent):
        self.event("subagent.completed", agent, toolCallId=f"call_{agent}")


class CopilotWithTodos(Copilot):
    """Its database changes before every tick."""

    def grow(self):
        super().grow()
        with closing(sqlite3.connect(self.path.with_name("session.db"))) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS todos (title, status)")
            database.execute("INSERT INTO todos VALUES ('Step', 'done')")


class CopilotInBackground(Copilot):
    """Its finished agents stay idle."""

    mode = "background"


class Kimi(Session):
    client = "kimi"

    def start(self):
        self.path = self.home / f".kimi-code/sessions/wd_project_0/{self.id}"
        self.payload = {"sessionId": self.id, "model": "Big", "cwd": str(self.project), "contextUsage": 0.4}
        self.put(self.path / "state.json", {"cwd": str(self.project), "agents": {}})
        self.event("turn.prompt", None)

    def event(self, kind, agent, **fields):
        self.append(
            self.path / f"agents/{agent or 'main'}/wire.jsonl", {"type": kind, **fields, "time": int(self.now() * 1000)}
        )

    def work(self, agent):
        call, step = self.new_id(), "context.append_loop_event"
        self.event("usage.record", agent, model="big", usage={"inputOther": 9000})
        self.event(
            step,
            agent,
            event={"type": "tool.call", "toolCallId": call, "name": "Read", "args": {"path": self.file_name()}},
        )
        self.event(
            step, agent, event={"type": "tool.result", "toolCallId": call, "result": {"output": self.text(2400)}}
        )

    def launch(self, agent, task):
        self.event("subagent.spawned", None, subagentId=agent, subagentName="explore", description=task)
        self.event("profile.bind", agent, systemPrompt=self.corpus[:40_000])
        self.event("turn.prompt", agent)

    def finish(self, agent):
        self.event("subagent.completed", None, subagentId=agent)


class Grok(Session):
    client = "grok"

    def start(self):
        self.path = self.home / f".grok/sessions/{quote(str(self.project), safe='')}/{self.id}/updates.jsonl"
        self.payload = {"schema_version": 1, "session_id": self.id, "cwd": str(self.project)}
        self.put(self.path.with_name("summary.json"), {"info": {"cwd": str(self.project)}})

    def update(self, kind, agent, **fields):
        meta = {
            "totalTokens": 9000,
            "eventId": f"{agent or self.id}-{self.count}",
            "agentTimestampMs": int(self.now() * 1000),
        }
        record = {"method": "session/update", "params": {"update": {"sessionUpdate": kind, **fields}, "_meta": meta}}
        self.append(self.path.parent.with_name(agent or self.id) / "updates.jsonl", record)

    def work(self, agent):
        call = self.new_id()
        self.update("tool_call", agent, toolCallId=call, title="read_file", rawInput={"target_file": self.file_name()})
        self.update(
            "tool_call_update", agent, toolCallId=call, status="completed", rawOutput={"content": self.text(2400)}
        )
        for kind in ("permission_requested", "permission_resolved") if agent else ():
            self.append(self.path.parent.with_name(agent) / "events.jsonl", {"ts": iso(self.now()), "type": kind})

    def launch(self, agent, task):
        self.update("subagent_spawned", None, subagent_id=agent, description=task)
        self.put(self.path.parent / f"subagents/{agent}/meta.json", {"description": task, "status": "running"})
        self.put(self.path.parent.with_name(agent) / "summary.json", {"session_kind": "subagent"})

    def finish(self, agent):
        self.update("subagent_finished", None, subagent_id=agent, status="completed")


class Codex(Session):
    client = "codex"

    def new_id(self):
        return str(uuid.UUID(int=int(self.now() * 1000) << 80 | 7 << 76 | self.chance.getrandbits(76)))

    def start(self):
        self.logs = {}
        self.path = self.begin(None, "cli")
        database = sqlite3.connect(self.home / ".codex/state_5.sqlite")
        database.execute(
            "CREATE TABLE threads AS SELECT ? id, ? cwd, 0 archived, 'cli' source, 0 updated_at",
            (self.id, str(self.project)),
        )
        database.close()

    def begin(self, agent, source):
        day = time.strftime("%Y/%m/%d", time.gmtime(self.clock))
        self.logs[agent] = self.home / f".codex/sessions/{day}/rollout-time-{agent or self.id}.jsonl"
        self.record(
            "session_meta",
            agent,
            id=agent or self.id,
            cwd=str(self.project),
            source=source,
            instructions=self.corpus[:20_000],
        )
        self.record("event_msg", agent, type="task_started")
        return self.logs[agent]

    def record(self, kind, agent, **payload):
        self.append(self.logs[agent], {"timestamp": iso(self.now()), "type": kind, "payload": payload})

    def work(self, agent):
        call, source = self.new_id(), 'text(await tools.exec_command({cmd: "ls"}));'
        self.record("response_item", agent, type="custom_tool_call", call_id=call, name="exec", input=source)
        self.record("token_usage_record", agent, usage={"total_tokens": 9000})
        self.record("response_item", agent, type="custom_tool_call_output", call_id=call, output=self.text(2400))

    def launch(self, agent, task):
        self.record(
            "event_msg",
            None,
            type="item_completed",
            item={"type": "SubAgentActivity", "kind": "started", "agent_thread_id": agent},
        )
        self.begin(agent, {"subagent": {"thread_spawn": {"parent_thread_id": self.id, "agent_path": task}}})

    def finish(self, agent):
        self.record("event_msg", agent, type="task_complete", last_agent_message="Done")


class OpenCode(Session):
    client = "opencode"

    def start(self):
        self.path = self.home / ".local/share/opencode/opencode.db"
        self.path.parent.mkdir(parents=True)
        self.database = sqlite3.connect(self.path)
        self.database.executescript("""
            PRAGMA journal_mode = WAL;
            CREATE TABLE session (id PRIMARY KEY, parent_id, directory, title, agent, model, time_created,
                time_updated);
            CREATE TABLE message (id PRIMARY KEY, session_id, time_created, data);
            CREATE TABLE part (id PRIMARY KEY, message_id, session_id, time_updated, data);
            CREATE TABLE todo (session_id, position, content, status);
            CREATE INDEX a ON session (parent_id);
            CREATE INDEX b ON message (session_id, time_created, id);
            CREATE INDEX c ON part (message_id, id);
        """)
        self.launch(self.id, "Root")

    def insert(self, table, *values):
        self.database.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(values))})", values)
        self.written += sum(len(str(value)) for value in values)

    def message(self, agent, finish):
        id, at = self.new_id(), int(self.now() * 1000)
        data = {
            "role": "assistant",
            "modelID": "big",
            "time": {"completed": at},
            "finish": finish,
            "tokens": {"total": 9000},
        }
        self.insert("message", id, agent or self.id, at, json.dumps(data))
        return id, agent or self.id, at

    def work(self, agent):
        state = {"status": "completed", "input": {"filePath": self.file_name()}, "output": self.text(2400)}
        self.insert(
            "part",
            self.new_id(),
            *self.message(agent, "tool-calls"),
            json.dumps({"type": "tool", "tool": "read", "state": state}),
        )

    def launch(self, agent, task):
        at = int(self.now() * 1000)
        self.insert(
            "session", agent, None if agent == self.id else self.id, str(self.project), task, "explore", "{}", at, at
        )

    def finish(self, agent):
        self.message(agent, "stop")

    def flush(self):
        self.database.commit()


class Muse(Session):
    client = "muse"

    def start(self):
        self.path = self.home / f".local/share/muse/sessions/2027/01/01/{self.id}/session.jsonl"
        self.record("runtime.session.metadata", None, record={"workspace_root": str(self.project)})

    def record(self, payload_type, agent, **payload):
        log = self.path.parent / f"subagent/{agent}/session.jsonl" if agent else self.path
        self.append(log, {"recorded_at": int(self.now() * 1e6), "payload_type": payload_type, "payload": payload})

    def work(self, agent):
        call = {"call_id": self.new_id(), "name": "read_file", "args": json.dumps({"path": self.file_name()})}
        for event in (
            {"kind": "model_completed", "model": "spark", "usage": {"input_tokens": 9000}},
            {"kind": "assistant_tool_calls_committed", "tool_calls": [call]},
            {
                "kind": "tool_result_batch_committed",
                "results": [{"tool_call_id": call["call_id"], "text": self.text(2400)}],
            },
        ):
            self.record("runtime.session", agent, kind="run", event=event)

    def launch(self, agent, task):
        self.record("subagent.control.spawn_accepted", None, record={"subagent_id": agent, "objective": task})
        self.record(
            "subagent.control.child_session_bound", None, record={"subagent_id": agent, "child_session_id": agent}
        )

    def finish(self, agent):
        self.record("subagent.control.result_ready", None, record={"subagent_id": agent})


CLIENTS = Claude, Copilot, Kimi, Grok, Codex, OpenCode, Muse
