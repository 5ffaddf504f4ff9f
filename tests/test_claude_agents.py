"""How Claude Code's agents start, end and come back."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import FIXTURES, Log, append, hud, notice, read, statuses, write

from subagent_hud.clients import claude
from subagent_hud.clients.finding import find_source
from subagent_hud.fields import iso
from subagent_hud.render.document import document
from subagent_hud.session import Session
from subagent_hud.settings.config import Config
from subagent_hud.storage.cache import Cache


def state(log, agent, after=0):
    found = log.agent(agent, after)
    return found["status"], found["assumed"]


@pytest.mark.parametrize("tool", ["Task", "Agent"])
def test_either_tool_spawns_and_a_receipt_is_not_an_ending(log, tool):
    log.launch("a", tool=tool)
    assert statuses(log.read()) == {"a": "running"}


def test_a_receipt_is_known_by_its_text_where_the_details_are_missing(log):
    log.result(log.call("Agent", description="a"), "Async agent launched successfully.\nagentId: x1 (internal)")
    assert state(log, "a") == ("running", False)
    log.notify("x1")
    assert state(log, "a") == ("completed", False)


def test_a_hand_typed_transcript_has_no_clock_and_assumes_nothing():
    report = read(FIXTURES / "minimal.jsonl", "2040-01-01")
    assert statuses(report) == {"Map the auth flow": "completed", "Run the cart tests": "running"}
    assert [(agent["type"], agent["started_at"]) for agent in report["agents"]] == [
        ("Explore", None),
        ("unknown", None),
    ]


@pytest.mark.parametrize("first", range(3))
def test_a_notice_in_any_form_ends_the_agent_once_at_the_first_ones_time(log, first):
    log.launch("a")
    forms = [
        lambda: log.notify("a"),
        lambda: log.prompt(notice("a")),
        lambda: log.add({"attachment": {"type": "queued_command", "prompt": notice("a")}, "type": "attachment"}),
    ]
    ended = log.now + 1
    for form in forms[first:] + forms[:first]:
        form()
    assert log.agent("a")["ended_at"] == iso(ended)
    assert log.read()["counts"]["completed"] == 1


def test_either_id_finds_the_agent(log):
    log.launch("a")
    log.launch("b")
    log.notify("a")
    log.notify(None, call="call_b")
    assert statuses(log.read()) == {"a": "completed", "b": "completed"}


def test_a_quoted_notice_ends_nothing(log):
    log.launch("a")
    log.launch("b")
    log.use("Bash", words=notice("a"))
    log.say(notice("a"))
    log.prompt(f"What does {notice('a')} mean?")
    log.prompt(notice("a"), origin={"kind": "human"})
    log.notify("b", result=f"I saw {notice('a', 'failed')}")
    assert statuses(log.read()) == {"a": "running", "b": "completed"}


def test_replayed_and_repeated_calls_make_no_agent_and_reset_no_clock(log):
    log.finished("a")
    before = log.agent("a")
    replay = {"role": "assistant", "content": [{"type": "tool_use", "id": "other", "name": "Agent", "input": {}}]}
    log.raw({"type": "api-request-blob", "message": replay})
    log.raw({"message": replay, "type": "api-request-blob"})
    log.add({"type": "progress", "data": {"message": {"type": "assistant", "message": replay}}})
    log.call("Agent", id="call_a", description="a")
    assert log.read()["agents"] == [before]


def test_a_null_stop_reason_leaves_it_to_the_parent(log):
    log.launch("a")
    log.say(by="a", stop=None, tokens=10)
    assert state(log, "a", after=60) == ("running", False)
    log.notify("a", tokens=4000)
    assert (log.agent("a")["status"], log.agent("a")["tokens"]) == ("completed", 4000)


def test_a_final_reply_with_no_notice_is_an_assumed_ending_once_no_descendant_runs(log):
    log.launch("a")
    log.launch("child", by="a")
    log.say(by="a")
    assert state(log, "a", after=60) == ("running", False)
    log.notify("child")
    assert state(log, "a", after=1) == ("running", False)
    assert state(log, "a", after=60) == ("completed", True)
    log.notify("a", "failed")
    assert state(log, "a") == ("failed", False)


@pytest.mark.parametrize("status", ["stopped", "killed", "failed"])
def test_a_notice_days_later_makes_it_neither_recent_nor_long(log, status):
    log.launch("a")
    last_seen = log.now
    log.now += 3 * 86400
    log.notify("a", status)
    assert log.agent("a")["ended_at"] == iso(last_seen)


def test_a_messaged_agent_runs_again_in_its_row_and_a_late_copy_does_not_end_it(log):
    log.launch("a")
    started, copy = log.agent("a")["started_at"], log.notify("a", tokens=9000)
    log.use("SendMessage", {"resumedAgentId": "a"}, to="a")
    log.prompt(copy, origin={"kind": "task-notification"})
    log.call("Read", "a", tokens=1200)
    agent = log.agent("a")
    assert (agent["status"], agent["started_at"], agent["tokens"]) == ("running", started, 1200)


def test_an_older_releases_resume_argument_continues_the_same_agent(log):
    log.result(log.call("Task", description="a"), details={"status": "completed", "agentId": "x1"})
    again = log.call("Task", description="again", resume="x1")
    assert statuses(log.read()) == {"a": "running"}
    log.result(again, details={"status": "completed", "agentId": "x1"})
    assert statuses(log.read()) == {"a": "completed"}


def test_an_evicted_agent_is_counted_once_and_comes_back_whole(log):
    log.launch("old")
    log.use("Read", by="old")
    log.notify("old")
    log.finished(*"bcdefghijklm")
    assert "old" not in statuses(log.read(keep=10, cache=Cache()))
    log.notify("old")
    assert log.read(keep=10, cache=Cache())["counts"]["total"] == 13
    log.use("SendMessage", {"resumedAgentId": "old"})
    assert log.agent("old", keep=10, cache=Cache()) == log.agent("old")
    assert log.read(keep=10, cache=Cache())["counts"] == log.read()["counts"]


def test_the_children_of_an_evicted_agent_are_counted(log):
    log.launch("parent")
    log.result(log.call("Agent", "parent", description="refused"), "Agent type 'x' not found", by="parent", error=True)
    log.notify("parent")
    log.finished("later")
    counts = log.read(keep=1)["counts"]
    assert (counts["completed"], counts["failed"], counts["total"]) == (2, 1, 3)


def test_one_reply_in_several_records_counts_once_and_zero_usage_is_missing(log):
    log.launch("a")
    for _ in range(3):
        log.say(by="a", id="m1", stop="tool_use", tokens=500)
    log.say(by="a", id="m2", stop="tool_use", tokens=700)
    log.say(by="a", id="m3", stop="tool_use", tokens=0)
    log.say(by="a", model="<synthetic>", tokens=1)
    agent = log.agent("a")
    assert (agent["tokens"], agent["tokens_total"], agent["model"]) == (700, 1200, "claude-opus-5-6")


def test_two_sessions_with_one_agent_id_do_not_mix(log, home):
    other = Log(home, "s2")
    log.launch("a")
    other.finished("a")
    assert [statuses(one.read(cache=Cache()))["a"] for one in (log, other, log)] == ["running", "completed", "running"]


def test_deep_nesting_and_a_cycle_of_parents_draw(log):
    for depth in range(80):
        log.launch(f"a{depth}", by=f"a{depth - 1}" if depth else None)
    for agent, parent in (("x", "y"), ("y", "x")):
        log.meta(agent, description=agent, parentAgentId=parent)
        log.prompt(by=agent)
    rows = log.show("--all")[1:]
    assert len(rows) == 82
    assert max(row.index("◐") for row in rows) == 8


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("API Error: Request rejected (429)", "rate limit"),
        ("API Error: 500 Internal server error", "API error 500"),
        ("Agent type 'x' not found. Available agents: y", "unknown agent type"),
        ("Agent type 'Plan' has been denied by permission rule", "denied by a rule"),
        ("Error: the disk is on fire\nand more", "the disk is on fire"),
    ],
)
def test_a_failed_row_says_why(log, words, reason):
    log.result(log.call("Agent", description="a"), words, error=True)
    assert log.show()[1].startswith("✗ unknown  a  " + reason)


@pytest.mark.parametrize(
    ("tool", "details", "status"),
    [
        ("TaskOutput", {"retrieval_status": "success", "task": {"task_id": "a", "status": "completed"}}, "completed"),
        ("TaskOutput", {"retrieval_status": "success", "task": {"task_id": "a", "status": "failed"}}, "failed"),
        ("TaskOutput", {"retrieval_status": "timeout", "task": {"task_id": "a", "status": "running"}}, "running"),
        ("AgentOutputTool", {"retrieval_status": "success", "agents": {"a": {"status": "completed"}}}, "completed"),
        ("AgentOutputTool", {"retrieval_status": "timeout", "agents": {}}, "running"),
        ("TaskStop", {"task_id": "a"}, "stopped"),
    ],
)
def test_polling_ends_an_agent_only_with_a_final_status(log, tool, details, status):
    log.launch("a")
    log.use(tool, details, task_id="a")
    assert state(log, "a") == (status, False)


def test_a_failed_stop_stops_nothing(log):
    log.launch("a")
    log.result(log.call("TaskStop", task_id="a"), "No such task", error=True)
    assert state(log, "a") == ("running", False)


def test_silence_is_labelled_and_a_descendants_work_counts(log):
    log.launch("a")
    assert "no response for 8m" in log.show(after=500)[1]
    assert state(log, "a", after=500) == ("running", False)
    log.launch("child", by="a")
    log.now += 500
    log.call("Read", "child")
    assert "no response" not in "".join(log.show())


def test_an_hour_of_silence_ends_it_unless_the_client_is_calling(log):
    log.launch("a")
    assert "probably stopped" in log.show(after=3700)[1]
    assert "✦ 1/1" in log.show(after=3700)[0]
    assert "no response for 1h" in log.tick(after=3700)[1]


@pytest.mark.parametrize(("version", "assumed"), [("2.1.358", True), ("2.1.156", True), ("2.1.143", False)])
def test_nothing_pending_counts_only_in_a_release_that_reports_it(log, version, assumed):
    log.version = version
    log.launch("a")
    log.end_turn(pendingBackgroundAgentCount=1)
    assert state(log, "a") == ("running", False)
    log.end_turn()
    assert log.agent("a")["assumed"] is assumed
    log.call("Read", "a")
    assert state(log, "a") == ("running", False)


def test_an_exited_client_ends_its_agents(log):
    log.launch("a")
    file = log.client()
    assert state(log, "a") == ("running", False)
    file.unlink()
    assert state(log, "a") == ("stopped", True)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can prove whose pid it is")
@pytest.mark.parametrize(
    ("here", "lives", "status"), [(True, True, "running"), (True, False, "stopped"), (False, False, "running")]
)
def test_a_pid_counts_only_if_it_is_provably_this_machines(log, here, lives, status):
    log.launch("a")
    machine = Path("/etc/machine-id").read_text().strip() if os.path.exists("/etc/machine-id") else ""
    domain = f"linux:{machine if here else 'another'}:{os.readlink('/proc/self/ns/pid')}"
    started = Path("/proc/self/stat").read_text().rpartition(")")[2].split()[19]
    log.client(os.getpid(), pidDomain=domain, procStart=started if lives else "1")
    assert statuses(json.loads(hud(log.path, "--json"))) == {"a": status}
    assert statuses(log.read()) == {"a": "running"}  # a replay probes nothing


def test_clear_keeps_a_live_agents_figures_and_leaves_a_stopped_one_behind(log, home):
    for agent in ("live", "stopped"):
        log.launch(agent)
        log.use("Read", by=agent)
    log.prompt("[Request interrupted by user]", "stopped")
    cleared = Log(home, "s2")
    cleared.now = log.now
    cleared.prompt("<command-name>/clear</command-name>")
    shutil.copytree(log.file("live").parent, cleared.file("live").parent, ignore=shutil.ignore_patterns("*.jsonl"))
    assert statuses(cleared.read()) == {"live": "running"}
    assert cleared.agent("live")["tools"] == 1


def test_the_clients_own_model_calls_are_not_agents(log):
    log.prompt()
    for name in ("acompact-12ab", "aprompt_suggestion-12ab", "a1234567"):
        log.prompt("Warmup", name)
    assert log.read()["agents"] == []


def test_release_2_1_101_ties_a_running_agent_by_its_prompt_even_among_twins(log):
    log.version = "2.1.101"
    calls = [log.call("Agent", description=name, prompt="Same") for name in ("first", "second")]
    for agent, tools in (("x1", 1), ("x2", 2)):
        log.meta(agent, agentType="Explore")
        log.prompt("Same", agent)
        for _ in range(tools):
            log.use("Read", by=agent)
    assert [agent["tools"] for agent in log.read(cache=Cache())["agents"]] == [1, 2]
    log.result(calls[0], details={"status": "completed", "agentId": "x2"})
    assert [(a["status"], a["tools"]) for a in log.read(cache=Cache())["agents"]] == [("completed", 2), ("running", 1)]


def test_release_2_0_keeps_agents_beside_the_transcript_among_other_sessions(log):
    log.version = "2.0.55"
    log.call("Task", description="a", prompt="Look")
    message = {"role": "assistant", "content": [{"type": "tool_use", "id": "t", "name": "Grep", "input": {}}]}
    for agent, session in (("0foreign", "another"), ("c8d9b115", log.id)):
        record = {"type": "assistant", "message": message, "sessionId": session, "timestamp": iso(log.now + 1)}
        append(log.path.parent / f"agent-{agent}.jsonl", record)
    assert [(agent["status"], agent["last_tool"]) for agent in log.read(2)["agents"]] == [("running", "Grep")]


def test_release_1_0_sidechains_belong_to_their_agents_and_not_to_main(log):
    log.version = "1.0.108"
    for name in "ab":
        log.call("Task", description=name, prompt=f"Do {name}")
    for name in "ba":
        log.prompt(f"Do {name}", isSidechain=True, parentUuid=None, uuid=name)
    todos = {
        "type": "tool_use",
        "id": "t",
        "name": "TodoWrite",
        "input": {"todos": [{"content": "x", "status": "pending"}]},
    }
    log.assistant([todos], tokens=777, isSidechain=True, parentUuid="a", uuid="a2")
    assert [(agent["tools"], agent["tokens"]) for agent in log.read()["agents"]] == [(1, 777), (0, None)]
    assert (log.read()["session"]["todos"], log.agent("a")["todos"]["total"]) == (None, 1)


def teammate(log, name, id=None):
    details = {"status": "teammate_spawned", "agentId": id or f"a{name}-1", "name": name, "team_name": "crew"}
    log.use("Agent", details, description=name, name=name)


def test_teammates_go_idle_and_shut_down_by_messages_that_share_a_record(log):
    for name in ("ann", "bob", "cy"):
        teammate(log, name)
    messages = {"ann": "idle_notification", "bob": "shutdown_approved"}
    parts = [
        f'<teammate-message teammate_id="{who}">\n{{"type":"{what}"}}\n</teammate-message>'
        for who, what in messages.items()
    ]
    log.prompt("Before\n" + "\n".join(parts) + "\nAfter")
    assert statuses(log.read(keep=0)) == {"ann": "idle", "cy": "running"}
    assert (log.agent("bob")["status"], log.agent("bob")["team"]) == ("completed", "crew")


def test_a_message_wakes_an_idle_teammate(log):
    teammate(log, "ann", "ann@crew")
    log.prompt('<teammate-message teammate_id="ann">{"type":"idle_notification"}</teammate-message>')
    log.use("SendMessage", {"success": True}, to="ann")
    assert state(log, "ann") == ("running", False)


def test_a_name_alone_does_not_make_a_teammate(log):
    log.result(log.call("Agent", description="a", name="ann"), details={"status": "completed", "agentId": "x"})
    assert (log.agent("a")["status"], log.agent("a")["team"]) == ("completed", None)


def test_a_pane_that_left_its_team_without_a_word_has_probably_stopped(log):
    teammate(log, "ann", "ann@crew")
    write(log.home / "teams/crew/config.json", {"members": [{"name": "team-lead"}]})
    assert state(log, "ann") == ("stopped", True)


def test_ids_in_a_log_lead_nowhere_else(log, home):
    secret = {"type": "assistant", "message": {"content": [{"type": "tool_use", "id": "t", "name": "Secret"}]}}
    append(home / "outside.jsonl", secret)
    log.file("x").with_suffix("").mkdir(parents=True)
    escape = "x/../../../../../../outside"
    assert (log.file(escape)).exists()
    log.use("Agent", {"status": "async_launched", "agentId": escape}, description="a")
    log.use("Skill", {"status": "forked", "agentId": escape + "/../outside", "background": True})
    assert "Secret" not in json.dumps(log.read())


STEPS = {
    "read": lambda log, n: log.use("Read", file_path=f"{n}.py"),
    "open call": lambda log, n: log.call("Grep", pattern='"type":"tool_use","name":"Agent"'),
    "talk": lambda log, n: log.say(notice("a0"), stop="tool_use"),
    "turn": lambda log, n: (log.say(), log.end_turn(pendingBackgroundAgentCount=1), log.prompt()),
    "launch": lambda log, n: log.launch(f"a{n}"),
    "notify": lambda log, n: log.notify(f"a{n - 1}"),
    "shell": lambda log, n: log.use("Bash", {"backgroundTaskId": f"b{n}"}),
    "foreground": lambda log, n: (call := log.call("Task"), log.use("Read"), log.result(call, error=n % 2)),
    "two blocks": lambda log, n: log.assistant(
        [{"type": "tool_use", "name": tool, "input": {}, "id": f"{tool}{n}"} for tool in ("Read", "Agent")]
    ),
    "other key order": lambda log, n: log.assistant(
        [{"name": "Agent", "id": f"o{n}", "type": "tool_use", "input": {"a": 1, "name": "Read"}}]
    ),
    "question": lambda log, n: log.call("AskUserQuestion"),
}  # fmt: skip


@given(st.lists(st.sampled_from(list(STEPS)), min_size=1, max_size=25))
def test_skimming_never_changes_the_result(tmp_path_factory, monkeypatch, steps):
    log = Log(tmp_path_factory.mktemp("skim"))
    for number, step in enumerate(steps):
        STEPS[step](log, number)
    results = []
    for threshold in (0, 10**9):
        monkeypatch.setattr(claude, "SKIM_FROM", threshold)
        session = Session(find_source(str(log.path)), Config(), 100)
        session.refresh()
        snapshot = session.snapshot(log.now, replay=True)
        results.append((document(snapshot), snapshot.shells, snapshot.main.entry.calls, snapshot.prompted_at))
    assert results[0] == results[1]
