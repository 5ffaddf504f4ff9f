"""Every recording of a real client. RECORDINGS names more folders of them, separated as in PATH."""

import os
import random
from pathlib import Path

import pytest
from support import FIXTURES, copy_recording, hud, read, write

from subagent_hud.clients import claude
from subagent_hud.settings.output_schema import Output
from subagent_hud.storage.cache import Cache

ROOTS = [FIXTURES, *[Path(root).absolute() for root in os.environ.get("RECORDINGS", "").split(os.pathsep) if root]]
RECORDINGS = [truth.parent for root in ROOTS for truth in sorted(root.rglob("truth.json"))]
each_recording = pytest.mark.parametrize("recording", RECORDINGS, ids=lambda path: "/".join(path.parts[-2:]))


def agrees(want, got):
    if isinstance(want, dict):
        return got is not None and all(agrees(value, got[key]) for key, value in want.items())
    return got in want if isinstance(want, list) else want == got or (want == 0 and got is None)


def answer(transcript, truth, **options):
    return read(transcript, truth["now"], session_id=truth.get("session_id", ""), **options)


@each_recording
def test_matches_its_truth_and_the_schema(recording, tmp_path):
    transcript, truth = copy_recording(recording, tmp_path / "copy")
    report = answer(transcript, truth)
    Output.model_validate(report)
    tasks = {agent["id"]: agent["description"] for agent in report["agents"]}
    agents = {agent["description"]: agent | {"parent": tasks.get(agent["parent_id"])} for agent in report["agents"]}
    assert len(report["agents"]) == len(truth["agents"])
    assert agrees(truth.get("session", {}), report["session"])
    for want in truth["agents"]:
        assert agrees(want, agents[want["description"]])


@each_recording
def test_evicting_every_finished_agent_changes_no_count(recording, tmp_path):
    transcript, truth = copy_recording(recording, tmp_path / "copy")
    whole, bounded = answer(transcript, truth), answer(transcript, truth, keep=0)
    assert (bounded["counts"], bounded["session"]) == (whole["counts"], whole["session"])


@each_recording
@pytest.mark.parametrize("seed", range(3))
def test_logs_that_grow_in_any_order_and_pieces_end_in_the_same_answer(recording, seed, tmp_path):
    transcript, truth = copy_recording(recording, tmp_path / "copy")
    whole, chance = answer(transcript, truth), random.Random(seed)
    unwritten = {path: path.read_bytes() for path in sorted((tmp_path / "copy").rglob("*.jsonl"))}
    for path in unwritten:  # its first line tells whose log it is
        first, newline, unwritten[path] = unwritten[path].partition(b"\n")
        write(path, first + newline)
    while unwritten:
        answer(transcript, truth, cache=Cache())
        path = chance.choice(list(unwritten))
        size = chance.randrange(1, 3000 + len(unwritten[path]) // 4)
        with path.open("ab") as file:
            file.write(unwritten[path][:size])
        unwritten = {key: rest for key, rest in (unwritten | {path: unwritten[path][size:]}).items() if rest}
    assert answer(transcript, truth, cache=Cache()) == whole


@pytest.mark.parametrize(
    "recording", [path for path in RECORDINGS if (path / "projects").is_dir()], ids=lambda p: p.name
)
def test_skimming_changes_nothing(recording, tmp_path, monkeypatch):
    transcript, truth = copy_recording(recording, tmp_path / "copy")
    monkeypatch.setattr(claude, "SKIM_FROM", 10**9)
    parsed = answer(transcript, truth)
    monkeypatch.setattr(claude, "SKIM_FROM", 0)
    assert answer(transcript, truth) == parsed


@pytest.mark.parametrize(
    ("recording", "agent", "said"),
    [
        ("claude/parallel-mid", "Map the auth flow", "Tokens are issued in src/auth.py."),
        ("claude/team-tmux-mid", "reviewer", "Reported."),
        ("claude/clear-end", "Run the cart tests", "42 pass."),
        ("codex/v1-legacy-end", "Hypatia", "Find TODO comments"),
        ("copilot/squad-permission-mid", "Dallas", "You are Dallas"),
        ("grok/nested-mid", "Check the docs", "read_file README.md"),
        ("kimi/nested-mid", "explore", "Read README.md"),
        ("opencode/resume-mid", "Second pass", "First done."),
    ],
)
def test_every_client_has_conversations(recording, agent, said, tmp_path):
    transcript, _ = copy_recording(recording, tmp_path / "copy")
    assert said in hud("tree", transcript, "--agent", agent)


@pytest.mark.parametrize(
    "recording", ["claude/nested-mid", "grok/nested-mid", "opencode/nested-mid", "copilot/legacy-mid"]
)
def test_reading_leaves_a_session_untouched(recording, tmp_path):
    transcript, _ = copy_recording(recording, tmp_path / "copy")

    def files():
        return {path: path.stat().st_mtime_ns for path in (tmp_path / "copy").rglob("*")}

    before = files()
    hud(transcript)
    hud("tree", transcript)
    assert files() == before
