"""What the status line prints."""

import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from support import FIXTURES, configure, hud, run, write

from subagent_hud.agents.map import AgentMap
from subagent_hud.agents.snapshot import Presence, Snapshot
from subagent_hud.clients.base import Host
from subagent_hud.options import Options
from subagent_hud.render.document import to_json
from subagent_hud.render.look import GLYPHS, Look
from subagent_hud.render.paint import paint
from subagent_hud.render.status import status_lines
from subagent_hud.render.text import amount, cells, clean, duration, fit
from subagent_hud.settings.config import Config
from subagent_hud.views.report import Report

SHOP = (FIXTURES / "shop.jsonl").read_bytes()
CLUSTERS = [*"ab é漢字かｗ한✓…🙂", "e\u0301", "👍🏽", "👨\u200d👩\u200d👧", "❤\ufe0f", "🇳🇴", "\u1112\u1161\u11ab", "कि"]
READABLE = st.lists(st.sampled_from(CLUSTERS), max_size=40).map("".join)
NASTY = ["\x1b[2J", "\x1b]0;x\x07", "\x9b", "\n", "\r", "\u202e", "\u2066", "\u2028", "\ud83d", "\x00", "\x7f"]
HOSTILE = st.lists(st.sampled_from(CLUSTERS + NASTY), max_size=40).map("".join)


def test_a_wide_pane():
    assert hud("--width", 110, stdin=SHOP).splitlines() == [
        "claude-opus-5-6 · shop · todo 1/3 Test and review · ✦ 2/5 · 3 running",
        "◐ tester         opus    Run the cart tests   Bash pytest · 1/3         6 tools  31.1k  10s",
        '└ ◐ Explore      haiku   Find flaky fixtures  Grep "fixture"            2 tools  25.1k   3s',
        "◐ code-reviewer  sonnet  Review db pooling    Read pool.toml            4 tools  30.1k  10s",
        "✗ Plan           opus    Plan the migration   rate limit                 1 tool  22.1k   5s",
        "✓ Explore        haiku   Map the auth flow                              3 tools  24.4k   5s",
    ]


def test_a_narrow_pane_keeps_mark_label_task_and_clock():
    assert hud("--width", 44, stdin=SHOP).splitlines()[:2] == [
        "claude-opus-5-6 · ✦ 2/5 · 3 running",
        "◐ tester         Run the cart tests   10s",
    ]


def test_ascii_and_one_line():
    assert hud("--ascii", "--width", 50, stdin=SHOP).isascii()
    (line,) = hud("--one-line", stdin=SHOP).splitlines()
    assert line.endswith("✦ 2/5 · 3 running · ✗ Plan · ◐ tester · ◐ Explore · ◐ code-reviewer")


def test_the_session_line_has_every_segment(log, home):
    write(home / "shop/.git/HEAD", "ref: refs/heads/fix/cart\n")
    log.finished("a")
    payload = {
        "context_window": {"used_percentage": 28},
        "cost": {"total_cost_usd": 0.134},
        "agent": {"name": "lead"},
        "rate_limits": {
            "five_hour": {"used_percentage": 91, "resets_at": log.now + 4000},
            "seven_day": {"used_percentage": 12, "resets_at": log.now + 90000},
        },
    }
    want = "Opus · shop fix/cart · @lead · ctx ███░░░░░░░ 28% · 5h 91% ↻ 1h 06m · 7d 12% · $0.13 · ✦ 1/1"
    assert log.tick(payload=payload)[0] == want


def test_the_branch_of_a_worktree_and_of_a_detached_head(log, home):
    write(home / "shop/.git", "gitdir: ../repo/worktrees/shop\n")
    write(home / "repo/worktrees/shop/HEAD", "0123456789abcdef0123456789abcdef01234567\n")
    assert log.tick() == ["Opus · shop 0123456"]


@pytest.mark.parametrize(("used", "code"), [(20, 32), (75, 33), (95, 31)])
def test_a_tick_is_coloured_and_the_gauge_warms_as_it_fills(log, used, code):
    assert f"\x1b[{code}m█" in run(stdin=log.payload(context_window={"used_percentage": used})).stdout


def test_colour_can_be_turned_off_and_a_pipe_has_none(log):
    log.launch("a")
    assert "\x1b" not in run(stdin=log.payload(), NO_COLOR="1").stdout + run(log.path).stdout
    assert "\x1b" in run(log.path, "--color", "always", NO_COLOR="1").stdout


def test_an_old_running_agent_outlasts_newer_finished_ones(log):
    log.launch("old")
    log.finished(*"bcdefghijkl")
    assert [row.split()[:3] for row in log.show()[1:]] == [
        ["◐", "Explore", "old"], ["✓", "Explore", "l"], ["✓", "Explore", "k"], ["+9", "done"],
    ]  # fmt: skip


def test_a_recent_failure_is_hidden_neither_by_successes_nor_by_a_crowd(log):
    log.finished("bad", "worse", status="failed")
    log.finished(*"cdefghijklmn")
    assert [row[0] for row in log.show()[1:3]] == ["✗", "✗"]
    for number in range(17):
        log.launch(f"r{number}")
    rows = log.show()[1:]
    assert ([row[0] for row in rows[:4]], rows[4]) == (list("◐◐◐✗"), "  +14 running · 1 failed")


def test_an_agent_that_needs_attention_comes_first(log):
    log.launch("busy")
    log.launch("silent")
    log.now += 400
    log.call("Read", "busy")
    assert [row[0] for row in log.show()[1:]] == ["◌", "◐"]


def test_a_finished_row_stays_until_the_next_typed_prompt_and_thirty_seconds(log):
    log.finished("a")
    log.prompt("<task-notification></task-notification>")
    assert len(log.tick(after=500)) == 2
    log.prompt("Thanks")
    assert [len(log.tick(after=after)) for after in (10, 40)] == [2, 1]
    assert len(log.show(after=500)) == 2


def test_the_hosts_room_is_respected(log):
    write(log.home / "settings.json", {"statusLine": {"padding": 3}})
    for name in "abcdef":
        log.launch(name, description="x" * 200)
    rows = log.tick(COLUMNS="60", LINES="24")
    assert (len(rows), max(map(cell_len, rows))) == (4, 50)


def test_an_indent_survives_a_host_that_trims_lines(log):
    for agent, parent in (("a", None), ("b", "a"), ("c", "b")):
        log.launch(agent, by=parent)
    for color in ("never", "always"):
        row = log.tick("--color", color)[3]
        assert row == row.lstrip()


def test_every_state_has_its_own_mark():
    states = "running", "silent", "waiting", "idle", "completed", "failed", "stopped", "assumed"
    assert [len({GLYPHS[state][style] for state in states}) for style in (0, 1)] == [8, 8]


def test_config_chooses_segments_columns_and_the_counter(log, home):
    log.launch("a")
    configure(home, 'segments = ["agents", "model"]\ncolumns = ["task", "label"]')
    assert log.tick() == ["✦ 0/1 · 1 running · Opus", "a  ◐ Explore"]
    configure(home, 'agents = "counter"')
    assert log.tick() == ["Opus · shop · ✦ 0/1 · 1 running"]
    configure(home, 'agents = "off"')
    assert log.tick() == ["Opus · shop"]


def test_json_lists_the_bounded_map_and_counts_the_whole_session(log):
    log.finished(*"abcdefghijkl")
    bounded, whole = (json.loads(log.show("--json", *flags)[0]) for flags in ((), ("--all",)))
    assert (len(bounded["agents"]), len(whole["agents"]), bounded["counts"]["completed"]) == (10, 12, 12)


@given(READABLE)
def test_cell_width_agrees_with_rich(text):
    assert cells(text) == cell_len(text)


@given(st.lists(st.sampled_from(CLUSTERS), max_size=20), st.integers(1, 30))
def test_a_cut_falls_between_whole_characters(clusters, width):
    ((cut, _),) = fit([("".join(clusters), "")], width)
    prefixes = ["".join(clusters[:count]) for count in range(len(clusters) + 1)]
    assert cut == prefixes[-1] or cut[:-1] in prefixes
    assert cell_len(cut) <= width


@given(
    st.lists(HOSTILE, min_size=1, max_size=5), st.integers(1, 160), st.sampled_from([[], ["--ascii"], ["--one-line"]])
)
def test_no_row_is_too_wide_and_no_control_character_gets_through(texts, width, flags):
    agents, host = AgentMap(10), Host()
    host.model = host.folder = host.branch = host.persona = agents.folder = texts[0]
    agents.main.todos, parent = (0, 1, texts[0]), None
    for number, text in enumerate(texts):
        parent = agents.spawn(f"{text}{number}", 1 + number, parent=parent)
        parent.describe(name=text, role=text, type=text, model=text, description=text, team=text)
        parent.call(9, "call", text, text)
    parent.end("failed", 10, texts[-1])
    snapshot, look = (
        Snapshot(agents, Presence(), 20, "claude", texts[0]),
        Look(Config(), Options([f"--width={width}", *flags]), host),
    )
    rows = [paint(line, None) for line in status_lines(snapshot, host, look, texts[:1])]
    assert max(map(cell_len, rows)) <= width
    everything = "".join([*rows, *[paint(line, None) for line in Report(snapshot, look).lines()], to_json(snapshot)])
    assert {c for c in everything if unicodedata.category(c) in ("Cc", "Cf", "Cs", "Zl")} <= {"\u200d"}


def test_cleaning_drops_whole_escape_sequences():
    assert clean("\x1b[1;31mred\x1b[0m \x1b]8;;http://x\x07link\n\tnext") == "red link next"


def test_numbers_are_short():
    assert [duration(s) for s in (0.9, 64, 3700, 90000)] == ["0s", "1m 04s", "1h 01m", "1d 01h"]
    assert [amount(n) for n in (999, 17055, 99_960, 158_200, 999_600)] == ["999", "17.1k", "100k", "158k", "1.0M"]
