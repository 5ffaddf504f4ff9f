"""`tree`, and `demo` when it is piped."""

import json

import pytest
from rich.cells import cell_len
from support import FIXTURES, copy_recording, hud, run

SHOP = (FIXTURES / "shop.jsonl").read_bytes()


def test_the_report(log):
    log.finished("earlier")
    log.now += 100
    log.launch("a", name="ann")
    log.launch("b", by="a")
    log.use("Read", by="b", tokens=12_000)
    log.notify("b")
    log.notify("a", "failed")
    assert hud("tree", log.path, "--now", "last", "--width", 90).splitlines() == [
        " Claude Code  shop · ◐ working · ✦ 3/3 · claude-opus-5-6",
        "",
        "✓ Explore             earlier                         3s",
        "✗ ann        Explore  a        failed  1 tool   1.0k  9s",
        "└ ✓ Explore           b                1 tool  12.0k  5s",
        "",
        "ann      " + "━" * 81,
        "Explore  " + " " * 27 + "━" * 45,
        "         0s " + "─" * 75 + " 9s",
        "",
        "1 done, 1 failed in 9s · 14s of agent time (1.6× parallel) · 2 tool uses · 13.0k tokens",
    ]


def test_teams_and_workflows_are_branches(tmp_path):
    for recording, rows in (
        ("team-end", ["○ team", "├ ○ tester", "└ ✓ reviewer"]),
        ("workflow-end", ["✓ shop-audit", "├ ✓ Explore"]),
    ):
        transcript, truth = copy_recording(f"claude/{recording}", tmp_path / recording)
        lines = hud("tree", transcript, "--now", truth["now"]).splitlines()
        assert [line.split("  ")[0] for line in lines[2 : 2 + len(rows)]] == rows


@pytest.mark.parametrize("width", [1, 20, 60, 160])
def test_no_line_is_too_wide(width):
    for arguments in ([], ["--agent", "tester"]):
        assert max(map(cell_len, hud("tree", "--width", width, *arguments, stdin=SHOP).splitlines())) <= width


def test_a_conversation_is_markdown_with_short_results_and_nothing_live(log):
    log.launch("a", prompt="The [bold]brief[/bold] :smile:")
    log.use("Bash", by="a", command="curl -H SECRET", words="one\ntwo\x1b[2J\nthree\nfour")
    log.say("**Found** [it](https://example.com) ![pic](https://example.com/p) &#x202e;\x1b]8;;x\x07", by="a")
    output = hud("tree", log.path, "--agent", "a", "--color", "always")
    assert "\x1b[1mFound" in output
    assert not [bad for bad in ("\x1b]", "\x1b[2J", "\u202e", "SECRET") if bad in output]
    assert hud("tree", log.path, "--agent", "a").splitlines()[2:8] == [
        "│ The [bold]brief[/bold] :smile:", "", "▸ Bash curl", "    one", "    two", "    +2 lines",
    ]  # fmt: skip


@pytest.mark.parametrize(("name", "says"), [("Explore", "several agents match"), ("nobody", "no agent matches")])
def test_an_unclear_agent_is_refused_with_the_choices(name, says):
    result = run("tree", "--agent", name, stdin=SHOP)
    assert (result.returncode, says in result.stderr, "Map the auth flow" in result.stderr) == (2, True, True)


@pytest.mark.parametrize("form", [[], ["--json"], ["--one-line"]])
def test_a_log_that_cannot_be_read_is_named_in_every_form(log, form):
    log.launch("a")
    log.file("a").unlink()
    log.file("a").mkdir()
    result = run("tree", log.path, "--width", 400, *form)
    assert (result.stdout + result.stderr).count("cannot read") == 1


def test_demo_prints_one_frame_when_piped_and_leaves_nothing(home):
    assert "└ ◐ Explore" in hud("demo")
    assert json.loads(hud("demo", "--json"))["counts"]["running"] == 3
    assert hud("demo", "--ascii").isascii()
    assert [path.name for path in home.iterdir()] == ["shop"]
