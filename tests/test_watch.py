"""`watch`, driven as a user would drive it."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest
from support import COMMAND, Log, configure, eventually

pytest.importorskip("termios")
from terminal import Terminal

DOWN, LEFT, RIGHT = "\x1b[B", "\x1b[D", "\x1b[C"


def test_append_select_open_follow_resize_and_quit(log):
    log.launch("a", name="ann")
    with Terminal("watch") as terminal:
        terminal.expect("Claude Code", "working", "ann", "q quit")
        log.launch("b", name="bob")
        log.call("Grep", "b", pattern="needle")
        terminal.expect('Grep "needle"')
        terminal.press(DOWN)
        terminal.selects("bob")
        terminal.press("\r")
        terminal.expect("│ Do b", "esc back", without=["ann"])
        log.say("\n\n".join(f"Line **{number}**" for number in range(40)), by="b", stop="tool_use")
        terminal.expect("Line 39", without=["Do b"])
        terminal.press("g")
        terminal.expect("│ Do b")
        terminal.press("\x1b")
        terminal.selects("bob")
        terminal.press("k\rb")
        terminal.selects("ann")
        terminal.resize(30, 8)
        terminal.expect("bob", "select", without=["needle"])
        terminal.resize(120, 30)
        terminal.expect("needle", "of agent time")
        terminal.press("q")
        terminal.ends_restored()


def test_folding_and_scrolling(log):
    log.launch("parent")
    log.launch("child", by="parent", description="the child")
    for number in range(30):
        log.launch(f"a{number:02}")
    with Terminal("watch", log.path, lines=14) as terminal:
        terminal.expect("the child", "of 32", without=["a29"])
        terminal.press(LEFT)
        terminal.expect("▸1", without=["└"])
        terminal.press(RIGHT + "j")
        terminal.selects("└ ◐")
        terminal.press("j" * 40)
        terminal.selects("a29")


@pytest.mark.parametrize("how", ["\x03", signal.SIGTERM, signal.SIGINT])
def test_the_terminal_is_restored_on_interruption(how):
    with Terminal("watch") as terminal:
        terminal.expect("Waiting for a session")
        terminal.press(how) if isinstance(how, str) else terminal.process.send_signal(how)
        terminal.ends_restored()


def test_the_terminal_is_restored_on_an_error():
    broken = "from subagent_hud.views import screens; screens.AgentsScreen.press = None; " + COMMAND[-1]
    with Terminal("watch", command=[sys.executable, "-c", broken]) as terminal:
        terminal.expect("Waiting for a session")
        terminal.press("j")
        terminal.ends_restored(status=1)


def test_it_waits_for_a_session_and_follows_it_across_clear_and_into_a_worktree(log, home):
    with Terminal("watch") as terminal:
        terminal.expect("Waiting for a session")
        log.launch("before")
        terminal.expect("before")
        cleared = Log(home, "s2")
        cleared.launch("after")
        terminal.expect("after", without=["before"])
        moved = Log(home, "s2", home / "shop/.claude/worktrees/fix")
        moved.path.parent.mkdir()
        for suffix in ("", ".jsonl"):
            cleared.path.with_suffix(suffix).rename(moved.path.with_suffix(suffix))
        moved.launch("in the worktree")
        terminal.expect("after", "in the worktree")


def test_a_teammates_pane_does_not_take_the_view(log, home):
    log.launch("of the lead")
    with Terminal("watch") as terminal:
        terminal.expect("of the lead")
        pane = Log(home, "pane")
        pane.raw({"type": "agent-setting"})
        time.sleep(1.5)
        pane.prompt(teamName="crew", agentName="ann")
        time.sleep(1.5)
        log.launch("still here")
        terminal.expect("still here")


def test_notices_ring_only_when_asked_and_waiting_shows(log):
    log.launch("a", name="ann")
    with Terminal("watch", "--notify") as loud, Terminal("watch") as quiet:
        for terminal in (loud, quiet):
            terminal.expect("ann")
        log.notify("a")
        for terminal in (loud, quiet):
            terminal.expect("✓ ann finished: a")
        log.call("AskUserQuestion")
        loud.expect("shop · ◆ waiting for you")
        assert b"\a\x1b]9;subagent-hud: ann finished: a\x1b\\" in loud.raw
        assert b"\a" not in quiet.raw


@pytest.mark.parametrize("motion", [True, False])
def test_the_clock_moves_and_the_spinner_only_with_motion(log, home, motion):
    configure(home, f"motion = {str(motion).lower()}")
    log.launch("a")
    with Terminal("watch") as terminal:
        terminal.expect("Explore")
        clocks = set()
        assert eventually(lambda: clocks.add(terminal.text().splitlines()[2][-6:]) or len(clocks) > 2)
        assert any(frame.encode() in terminal.raw for frame in "◓◑◒") == motion


def test_sessions_lists_the_active_ones_waiting_first_and_opens_one(home):
    working, waiting, old = (Log(home, name, home / name) for name in ("alpha", "zulu", "old"))
    working.launch("a")
    waiting.finished("the task")
    waiting.call("AskUserQuestion")
    old.now -= 86400
    old.launch("a")
    os.utime(old.path, (old.now, old.now))
    with Terminal("watch", "--sessions") as terminal:
        terminal.expect("Active sessions 2", "alpha", "✦ 0/1", without=["old"])
        terminal.selects("Claude Code   zulu   ◆ waiting for you  ✦ 1/1")
        terminal.press("\r")
        terminal.expect("the task")
        terminal.press("b")
        terminal.expect("Active sessions")


def test_json_streams_one_snapshot_for_each_change(log):
    log.launch("a")
    with subprocess.Popen([*COMMAND, "watch", "--json"], stdout=subprocess.PIPE) as process:
        try:
            first = json.loads(process.stdout.readline())
            log.raw({"type": "tools-used"})
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(1.3)
            log.notify("a")
            second = json.loads(process.stdout.readline())
        finally:
            process.terminate()
    assert ([one["agents"][0]["status"] for one in (first, second)], process.returncode) == (
        ["running", "completed"],
        0,
    )


def test_piped_it_prints_plain_frames_and_ends_with_its_reader(log):
    log.launch("a")
    with subprocess.Popen([*COMMAND, "watch"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline().decode().startswith(" Claude Code  shop · ◐ working · ✦ 0/1")
            process.stdout.close()
            log.notify("a")
            assert (process.wait(20), process.stderr.read()) == (0, b"")
        finally:
            process.kill()


def test_demo_plays_and_can_be_left():
    with Terminal("demo") as terminal:
        terminal.expect("Map the auth flow", "tester")
        terminal.press("q")
        terminal.ends_restored()


def test_tree_shows_a_progress_bar_when_reading_is_slow(log):
    log.launch("a")
    impatient = "from subagent_hud.views import tree; tree.SLOW = -1; " + COMMAND[-1]
    for command, shown in (([sys.executable, "-c", impatient], True), (COMMAND, False)):
        log.prompt()
        with Terminal("tree", command=command) as terminal:
            terminal.expect("1 running")
            assert (b"Reading" in terminal.raw) == shown
