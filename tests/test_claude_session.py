"""What Claude Code's session as a whole is doing: its state, to-dos, goal and shells."""

import pytest
from support import configure, write


def state(log, after=0):
    return log.read(after)["session"]["state"]


def test_the_family_works_while_a_child_does_and_five_seconds_longer(log):
    log.launch("a")
    log.say()
    assert state(log, after=100) == "working"
    log.notify("a")
    assert [state(log, after) for after in (0, 4.9, 5)] == ["working", "working", "idle"]


def test_waiting_wins_over_working(log):
    log.launch("a")
    question = log.call("AskUserQuestion")
    assert state(log) == "waiting"
    log.result(question)
    assert state(log) == "working"


def test_an_api_error_blocks_until_the_next_reply(log):
    log.prompt()
    log.say("API Error: 529", model="<synthetic>", isApiErrorMessage=True)
    log.end_turn()
    assert state(log, after=10) == "blocked"
    log.prompt()
    log.say()
    assert state(log, after=10) == "idle"


def test_a_local_command_starts_no_turn(log):
    log.say()
    log.prompt("<command-name>/context</command-name>")
    log.prompt("<local-command-stdout>33%</local-command-stdout>")
    assert state(log, after=10) == "idle"


def test_a_permission_prompt_is_pinned_on_an_agent_only_if_no_other_could_be_asking(log):
    log.launch("a")
    log.launch("b")
    log.call("Bash", "a")
    log.client(status="waiting", waitingFor="permission prompt")
    assert (state(log), log.agent("a")["status"]) == ("waiting", "waiting")
    log.now += 60  # b may be asking in a reply that is not on disk yet
    log.client(status="waiting", waitingFor="permission prompt")
    assert log.agent("a")["status"] == "running"
    log.call("Bash", "b")
    assert (state(log), log.read()["counts"]["running"]) == ("waiting", 2)


def test_without_a_state_file_a_shell_call_that_never_starts_is_a_permission_prompt(log):
    call = log.call("Bash", command="rm -r build")
    assert state(log, after=5) == "waiting"
    log.raw({"type": "call-started", "toolUseId": call})
    assert state(log, after=5) == "working"


def test_background_shells_are_counted_apart(log):
    for id in ("b1", "b2"):
        log.use("Bash", {"backgroundTaskId": id})
    assert "2 shells" in log.show()[0]
    log.notify("b1")
    assert "1 shell" in log.show()[0]
    assert log.read()["counts"]["total"] == 0


def test_a_goal_shows_as_a_mark_and_never_as_its_text(log):
    log.prompt()
    log.add({"attachment": {"type": "goal_status", "met": False, "condition": "SECRET"}, "type": "attachment"})
    assert log.show() == ["shop · goal"]
    assert "SECRET" not in "".join(log.show("--json"))


def create(log, id, by=None):
    log.use("TaskCreate", {"task": {"id": id, "subject": f"Step {id}"}}, by, subject=f"Step {id}")


def update(log, id, status, by=None):
    log.use("TaskUpdate", {"success": True, "taskId": id}, by, taskId=id, status=status)


def test_the_task_list_follows_agents_edits_and_deletions(log):
    log.launch("a")
    for id in "123":
        create(log, id)
    update(log, "1", "completed", by="a")
    update(log, "2", "pending", by="a")
    update(log, "2", "in_progress")
    update(log, "3", "deleted")
    assert log.read()["session"]["todos"] == {"done": 1, "total": 2, "current": "Step 2"}


def test_a_completed_list_is_gone_when_the_next_begins(log):
    create(log, "1")
    update(log, "1", "completed")
    log.now += 60
    create(log, "2")
    assert log.read()["session"]["todos"] == {"done": 0, "total": 1, "current": None}


def test_the_task_files_win_and_their_deletion_clears_the_list(log):
    create(log, "1")
    file = write(log.home / "tasks/s1/7.json", {"subject": "From elsewhere", "status": "in_progress"})
    assert log.read()["session"]["todos"]["current"] == "From elsewhere"
    file.unlink()
    assert log.read()["session"]["todos"] is None


def test_a_refused_todo_list_is_not_shown(log):
    log.result(log.call("TodoWrite", todos=[{"content": "x", "status": "pending"}]), "No such tool", error=True)
    assert log.read()["session"]["todos"] is None


def test_the_optional_row_of_the_main_agents_tools(log, home):
    log.use("Read", file_path="/a/cart.py")
    log.use("TodoWrite")
    log.use("Grep", pattern="total")
    assert len(log.show()) == 1
    configure(home, "main_row = true")
    assert log.show()[1] == 'main · Grep "total" · Read cart.py'


@pytest.mark.parametrize(
    ("tool", "arguments", "activity"),
    [
        ("Read", {"file_path": "/home/me/SECRET/cart.py"}, "Read cart.py"),
        ("Edit", {"file_path": "C:\\SECRET\\cart.py", "new_string": "SECRET"}, "Edit cart.py"),
        ("Bash", {"command": "curl -H SECRET", "description": "Fetch the list"}, "Fetch the list"),
        ("Bash", {"command": "TOKEN=SECRET /usr/bin/pytest -k SECRET"}, "Bash pytest"),
        ("Bash", {"command": 'TOKEN="a SECRET b" pytest'}, "Bash"),
        ("WebFetch", {"url": "https://me:SECRET@example.com:8443/a?key=SECRET"}, "WebFetch example.com"),
        ("WebFetch", {"url": "https://me:SEC/RET@example.com/"}, "WebFetch"),
        ("mcp__db__read", {"file_path": "SECRET", "description": "SECRET"}, "mcp__db__read"),
        ("TodoWrite", {}, None),
    ],
)
def test_activity_takes_only_what_is_allowed_from_a_call(log, tool, arguments, activity):
    log.launch("a")
    log.call(tool, "a", **arguments)
    assert (log.agent("a")["activity"], log.agent("a")["last_tool"]) == (activity, tool)


def test_activity_is_the_tool_in_flight_else_the_step_else_the_last_tool(log):
    log.launch("a")
    log.use("Read", by="a", file_path="a.py")
    assert log.agent("a")["activity"] == "Read a.py"
    log.use("TodoWrite", by="a", todos=[{"content": "Think", "status": "in_progress"}])
    assert log.agent("a")["activity"] == "Think"
    log.call("Read", "a", file_path="b.py")
    assert log.agent("a")["activity"] == "Read b.py"


def test_a_question_does_not_outlive_the_client_that_asked_it(log):
    log.call("AskUserQuestion")
    assert log.show() == ["claude-opus-5-6 · shop · waiting for you"]
    log.now += 10
    log.client(status="idle", started=log.now)
    assert state(log, after=10) == "idle"
