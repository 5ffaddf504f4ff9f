"""What the recordings of the other clients do not show."""

import json
import os
import shlex
import shutil
import sqlite3
import subprocess
import time
from contextlib import ExitStack, closing

import pytest
from support import COMMAND, FIXTURES, append, copy_recording, eventually, hud, posix_only, read, statuses, write

from subagent_hud.clients.codex.code_mode import inner_calls
from subagent_hud.clients.finding import all_sessions, newest
from subagent_hud.fields import iso
from subagent_hud.storage import database
from subagent_hud.storage.cache import Cache

START = 1_798_900_000


def muse_record(second, kind, **payload):
    return {"stream": {"id": "m1"}, "recorded_at": (START + second) * 10**6, "payload_type": kind, "payload": payload}


def muse_run(second, kind, channel="run", **event):
    return muse_record(second, "runtime.session") | {"payload": {"kind": channel, "event": {"kind": kind, **event}}}


def muse_control(second, kind, id, **facts):
    return muse_record(second, f"subagent.control.{kind}", record={"subagent_id": id, **facts})


def muse_session(root, workspace="/srv/shop"):
    folder = root / "sessions/2027/01/02/m1"
    append(
        folder / "session.jsonl",
        {"retained_frame": {}},
        muse_record(0, "runtime.session.metadata", record={"workspace_root": workspace}),
        muse_run(1, "started", prompt="Review"),
        muse_run(2, "workflow_run_launched", workflow_run_id="w1", entry_id="audit"),
        muse_run(2, "workflow_child_lifecycle", workflow_run_id="w1", child_id="asks", status="started"),
    )
    for id, role in (("done", "explore"), ("broken", "checks the docs"), ("asks", "workflow-agent")):
        append(
            folder / "session.jsonl",
            muse_control(2, "spawn_accepted", id, role=role, objective=f"{id}\nin detail", agent_path="main/general/1"),
            muse_control(2, "child_session_bound", id, child_session_id=f"c-{id}"),
            muse_control(3, "status_updated", id, control_status="running"),
        )
        usage = {"input_tokens": 1000, "output_tokens": 50, "cached_tokens": 900}
        append(
            folder / f"subagent/c-{id}/session.jsonl",
            muse_run(3, "started", prompt=id),
            muse_run(4, "model_completed", model="spark", usage=usage),
            muse_run(4, "goal_usage_attribution", usage=usage),
            muse_run(
                4,
                "assistant_tool_calls_committed",
                tool_calls=[{"call_id": "c", "name": "read_file", "args": '{"path": "a/b.py"}'}],
            ),
            muse_run(4, "todo_snapshot_updated", items=[{"text": "Read", "status": "in_progress"}]),
            muse_run(5, "completed", channel="task"),
        )
    append(folder / "subagent/reminder/session.jsonl", muse_run(3, "started"))
    append(folder.parent / "c-asks/session.jsonl", muse_run(6, "requested", channel="approval"))
    append(
        folder / "session.jsonl",
        muse_control(7, "result_ready", "done", error_kind=None),
        muse_control(7, "result_ready", "broken", error_kind="model_error"),
    )
    return folder / "session.jsonl"


def test_muse(home):
    log = muse_session(home / "data/muse", os.getcwd())
    report = json.loads(hud("--json", "--now", "last"))
    assert statuses(report) == {"done": "completed", "broken": "failed", "asks": "waiting"}
    assert [(a["type"], a["role"], a["tokens_total"], a["last_tool"]) for a in report["agents"][1:]] == [
        ("explore", None, 1050, "read_file"), ("general", "checks the docs", 1050, "read_file"),
    ]  # fmt: skip
    assert (report["workflows"][0]["name"], report["agents"][0]["workflow_id"]) == ("audit", "w1")
    append(log, muse_record(9, "session.end"))
    assert statuses(read(log))["asks"] == "stopped"


@pytest.mark.parametrize(
    ("recording", "log", "want"),
    [
        ("codex/v1-codemode-mid", "", {"completed": 1, "failed": 1, "stopped": 1, "running": 2}),
        ("copilot/nested-failure-mid", "", {"completed": 1, "failed": 2, "running": 2}),
        ("grok/resume-mid", "", {"completed": 1, "running": 1}),
        ("kimi/swarm-mid", "agents/main/wire.jsonl", {"completed": 1, "failed": 1, "running": 2}),
    ],
)
def test_piped_records_tell_their_client(recording, log, want, tmp_path):
    transcript, _ = copy_recording(recording, tmp_path / "copy")
    report = json.loads(hud("--json", stdin=(transcript / log).read_bytes()))
    assert report["session"]["client"] == recording.partition("/")[0]
    assert {status: report["counts"][status] for status in want} == want


@pytest.mark.parametrize(
    ("recording", "variable", "below"),
    [
        ("codex/v2-nested-fork-mid", "CODEX_HOME", ""),
        ("codex/v1-legacy-end", "CODEX_HOME", ""),  # without its database
        ("copilot/legacy-mid", "COPILOT_HOME", ""),
        ("kimi/nested-mid", "KIMI_CODE_HOME", ""),
        ("grok/nested-mid", "GROK_HOME", ""),
        ("opencode/nested-mid", "XDG_DATA_HOME", "opencode"),
    ],
)
def test_a_folders_newest_session_is_found_in_each_clients_home(recording, variable, below, tmp_path, monkeypatch):
    _, truth = copy_recording(recording, tmp_path / "elsewhere" / below)
    monkeypatch.setenv(variable, str(tmp_path / "elsewhere"))
    source = newest(all_sessions("", "/home/dev/project"))
    assert len(read(source.path, session_id=source.id)["agents"]) == len(truth["agents"])
    assert all_sessions("", "/home/dev/another") == []


def test_codex_never_shows_ciphertext(tmp_path):
    transcript, _ = copy_recording("codex/v2-nested-fork-mid", tmp_path / "copy")
    (lead,) = transcript.parent.glob("*9d0f*")
    message = {
        "type": "message",
        "role": "assistant",
        "phase": "commentary",
        "content": [{"text": "Got gAAAAABx_y-z= back"}],
    }
    append(lead, {"type": "response_item", "payload": message})
    shown = hud("tree", transcript, "--agent", "Sagan") + hud(transcript, "--json")
    assert "Got [encrypted] back" in shown
    assert "gAAAA" not in shown


def test_codex_finds_a_child_before_its_parent_names_it(tmp_path):
    transcript, truth = copy_recording("codex/v2-nested-fork-mid", tmp_path / "copy")
    lines = transcript.read_bytes().splitlines(keepends=True)
    transcript.write_bytes(b"".join(line for line in lines if b"SubAgentActivity" not in line))
    assert len(read(transcript, truth["now"])["agents"]) == 3


def test_code_mode_calls_are_read_from_javascript():
    source = """// tools.commented()
        await tools.exec_command({cmd: 'echo "tools.quoted()"', n: 1,});
        await tools.update_plan({plan: [{step: `It\\'s`, "status": "pending"}]}); tools.wait(ids)"""
    assert inner_calls(source) == [
        ("exec_command", {"cmd": 'echo "tools.quoted()"', "n": 1}),
        ("update_plan", {"plan": [{"step": "It's", "status": "pending"}]}),
        ("wait", {}),
    ]


def copilot(kind, agent=None, **data):
    return {"type": kind, "data": data, "timestamp": iso(time.time())} | ({"agentId": agent} if agent else {})


def test_copilot_makes_an_agent_only_at_its_start_and_keeps_earlier_hints(tmp_path):
    log, task = tmp_path / "s/events.jsonl", {"name": "scout", "description": "Look around"}
    append(log, copilot("tool.execution_start", toolCallId="c", toolName="task", arguments=task))
    append(log, copilot("subagent.selected", "a", agentName="explore"))
    assert read(log, cache=Cache())["agents"] == []
    append(log, copilot("subagent.started", "a", toolCallId="c", agentName="explore", agentDisplayName="Explore Agent"))
    intent = copilot(
        "tool.execution_start", "a", toolCallId="i", toolName="report_intent", arguments={"intent": "Mapping"}
    )
    append(log, intent)
    (agent,) = read(log, cache=Cache())["agents"]
    assert (agent["name"], agent["description"], agent["activity"]) == ("scout", "Look around", "Mapping")


@posix_only
def test_copilots_pid_counts_only_in_this_machines_own_folder(home, tmp_path):
    with subprocess.Popen(["true"]) as gone:
        pass
    for folder, pid, status in (
        (home / ".copilot", os.getpid(), "running"),
        (home / ".copilot", gone.pid, "stopped"),
        (tmp_path, gone.pid, "running"),
    ):
        log = write(folder / f"session-state/{pid}/inuse.{pid}.lock", "").with_name("events.jsonl")
        append(
            log,
            copilot("session.start", context={"cwd": os.getcwd()}),
            copilot("subagent.started", "a", toolCallId="c"),
        )
        assert json.loads(hud(log, "--json"))["agents"][0]["status"] == status


@pytest.mark.skipif(not os.path.exists("/proc/locks"), reason="needs Linux")
def test_a_held_lock_is_found_among_many_and_a_released_one_ends_the_agents(home, tmp_path):
    import fcntl

    log = muse_session(home / "data/muse", os.getcwd())
    append(log, muse_run(time.time() - START, "started", prompt="Go on"))
    files = [write(tmp_path / f"{number}.lock", "") for number in range(300)]  # a table of several pages
    files.insert(150, write(log.with_name(".session.lock"), ""))
    with ExitStack() as held:
        for file in files:
            fcntl.flock(held.enter_context(file.open()), fcntl.LOCK_EX)
        assert statuses(json.loads(hud(log, "--json")))["asks"] == "waiting"
    assert statuses(json.loads(hud(log, "--json")))["asks"] == "stopped"


def test_copilots_persona_is_the_roots_own_selection(tmp_path):
    log = tmp_path / "s/events.jsonl"
    append(log, copilot("subagent.started", "a", toolCallId="c"), copilot("subagent.selected", "a", agentName="child"))
    assert "@" not in hud(log)
    append(log, copilot("subagent.selected", agentName="squad", agentDisplayName="Squad"))
    assert hud(log).startswith("@Squad · ")
    append(log, copilot("subagent.deselected"))
    assert "@" not in hud(log)


def test_a_squad_role_sits_beside_the_name_however_the_roster_was_saved(tmp_path):
    transcript, truth = copy_recording("copilot/squad-permission-mid", tmp_path / "copy")
    roster = tmp_path / "copy/project/.squad/team.md"
    write(roster, b"\xef\xbb\xbf" + roster.read_bytes().replace(b"\n", b"\r\n").replace(b"Dallas", b"**DALLAS**"))
    row = hud(transcript, "--now", truth["now"]).splitlines()[1]
    assert row.split("  ")[0] == "◆ DALLAS Backend Dev"
    assert "Refactoring auth" in row
    assert "waiting for you" in row


def test_kimi_gets_one_line_even_before_it_has_a_session():
    payload = json.loads((FIXTURES / "kimi/nested-mid/stdin.json").read_bytes())
    assert hud("--bad", stdin=payload).count("\n") == 1
    assert hud(stdin={"sessionId": None}) == "no agents\n"


def test_an_older_kimi_log_takes_the_description_from_the_call(tmp_path):
    transcript, truth = copy_recording("kimi/approval-mid", tmp_path / "copy")
    log = transcript / "agents/main/wire.jsonl"
    log.write_bytes(b"".join(line for line in log.read_bytes().splitlines(keepends=True) if b'"subagent.' not in line))
    assert statuses(read(transcript, truth["now"])) == {"Write a marker file": "waiting"}


def test_groks_permission_request_must_have_some_age(tmp_path):
    transcript, _ = copy_recording("grok/approval-mid", tmp_path / "copy")
    assert [read(transcript, f"2027-01-02T14:57:{second}Z")["agents"][0]["status"] for second in (25, 28)] == [
        "running",
        "waiting",
    ]


def test_opencode_is_read_while_it_is_written_and_only_in_four_tables(tmp_path, monkeypatch):
    path, truth = copy_recording("opencode/resume-mid", tmp_path / "copy #1?")
    touched, connect = set(), database.sqlite3.connect

    def spy(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_authorizer(lambda action, table, *_: (action == sqlite3.SQLITE_READ and touched.add(table)) or 0)
        return connection

    with closing(sqlite3.connect(path)) as writer:
        monkeypatch.setattr(database.sqlite3, "connect", spy)
        writer.execute("PRAGMA journal_mode = WAL")
        (agent,) = read(path, truth["now"], cache=Cache())["agents"]
        last = "(SELECT max(id) FROM message WHERE session_id = ?)"
        finish = "json_set(data, '$.finish', 'stop', '$.time.completed', time_created + 1000)"
        writer.execute(f"UPDATE message SET data = {finish} WHERE id = {last}", [agent["id"]])
        assert read(path, truth["now"], cache=Cache())["agents"] == [agent]
        writer.commit()
        after = read(path, truth["now"], cache=Cache())
        assert after == read(path, truth["now"])
        assert (after["agents"][0]["status"], after["agents"][0]["tools"]) == ("completed", 2)
    assert touched == {"session", "message", "part", "todo"}


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
def test_the_tmux_recipe_in_a_real_tmux(log, home, tmp_path_factory):
    """An inner tmux runs in an outer one's pane, which is how its status bar can be read."""
    log.launch("a", name="#(touch x)#[fg=red]%H#{pid}")
    sockets = tmp_path_factory.mktemp("t")
    command = write(home / "bin/subagent-hud", f'#!/bin/sh\nexec {shlex.join(COMMAND)} "$@"\n')
    command.chmod(0o755)
    recipe = [
        line
        for line in (FIXTURES.parent / "docs/clients.md").read_text("utf-8").splitlines()
        if line.startswith("set -g")
    ]
    config = write(home / "tmux.conf", "\n".join(recipe) + "\n")
    env = os.environ | {"PATH": f"{command.parent}:{os.environ['PATH']}", "LANG": "C.UTF-8"}

    def tmux(server, *arguments):
        call = ["tmux", "-u", "-S", sockets / server, "-f", os.devnull, *arguments]
        return subprocess.run(call, env=env, capture_output=True, text=True).stdout

    try:
        tmux(
            "outer", "new", "-d", "-x", "160", "-y", "10", f"env -u TMUX tmux -u -S {sockets}/inner -f {config} new sh"
        )
        assert eventually(lambda: "✦ 0/1" in tmux("outer", "capture-pane", "-p"))
        assert "◐ #(touch x)#[fg=red]%H#{pid}" in tmux("outer", "capture-pane", "-p")
        assert "\x1b[36m" in tmux("outer", "capture-pane", "-p", "-e")
    finally:
        tmux("inner", "kill-server")
        tmux("outer", "kill-server")
    assert not list(home.rglob("x"))
