"""The ways in, and a tick's promises: no traceback, no hang, no failure, few imports."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from support import COMMAND, FIXTURES, Log, configure, copy_recording, hud, posix_only, run, statuses, write

import subagent_hud
from subagent_hud import clients, once
from subagent_hud.options import Options
from subagent_hud.storage import tail
from subagent_hud.streams import Input

ALLOWED = {"__future__", "_datetime", "gc", "io", "jiter", "jiter.jiter"}


def imports(payload, *arguments):
    """What a warm tick imports beyond what Python starts with."""

    def listed(command, stdin):
        result = subprocess.run([sys.executable, "-X", "importtime", *command], input=stdin, capture_output=True)
        return {line.rpartition("|")[2].strip() for line in result.stderr.decode().splitlines()}

    hud(*arguments, stdin=payload)
    return listed([*COMMAND[1:], *arguments], json.dumps(payload).encode()) - listed(["-I", "-c", "pass"], b"")


def test_a_warm_tick_imports_almost_nothing_even_with_config_and_names(log, home):
    configure(home, "names = true\nrows = 3")
    log.launch("a")
    imported = imports(log.payload())
    assert "subagent_hud.clients.claude" in imported
    assert {name for name in imported if not name.startswith("subagent_hud")} - {"threading"} <= ALLOWED
    assert not [
        name for name in imported if name.startswith(("subagent_hud.views", "subagent_hud.names", "subagent_hud.setup"))
    ]


@pytest.mark.parametrize("client", ["copilot", "kimi", "grok"])
def test_a_tick_finds_its_session_and_imports_only_its_own_reader(client, home):
    recording = f"{client}/{'nested-failure-mid' if client == 'copilot' else 'nested-mid'}"
    folder = home / os.path.basename(clients.HOMES[client][2])
    _, truth = copy_recording(recording, folder)
    payload = json.loads((folder / "stdin.json").read_text().replace("/home/dev/.", f"{home.as_posix()}/."))
    report = json.loads(hud("--json", "--now", truth["now"], stdin=payload))
    assert (report["session"]["client"], len(report["agents"])) == (client, len(truth["agents"]))
    imported = imports(payload)
    assert [name for name in clients.HOMES if f"subagent_hud.clients.{name}" in imported] == [client]
    assert {name for name in imported if not name.startswith("subagent_hud")} - {"threading"} <= ALLOWED


def test_a_payload_a_path_a_folder_a_pipe_and_the_working_folder_agree(log):
    log.finished("a")
    log.result(log.call("Agent", description="b"), details={"status": "async_launched", "agentId": "b"})
    ways = [
        hud("--json", stdin=log.payload()),
        hud("--json", log.path),
        hud("--json", log.path.with_suffix("")),
        hud("--json", stdin=log.path.read_bytes()),
        hud("--json", "-", stdin=log.path.read_bytes()),
        hud("--json"),
        hud("--json", "--session", log.id),
    ]
    assert [statuses(json.loads(way)) for way in ways] == [{"a": "completed", "b": "running"}] * len(ways)


def test_a_folder_without_a_session_gets_a_hint():
    assert "subagent-hud demo" in hud()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.jsonl"], "missing.jsonl: No such file"),
        (["--wide"], "unknown flag --wide"),
        (["--width", "x"], "--width takes a number"),
        (["--now", "noon"], "--now takes an ISO 8601 time"),
        (["--client", "vim"], "--client takes claude|"),
        (["--session", "nope"], "no session has the id nope"),
        ([__file__], "is not a transcript"),
        (["."], "no session in"),
        (["tree", "--notify"], "unknown flag --notify"),
        (["install", "--scope", "world"], "invalid choice"),
    ],
)
def test_outside_a_tick_a_mistake_fails_with_one_line(arguments, cause):
    result = run(*arguments)
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (2, "", 1)
    assert cause in result.stderr


def test_in_a_tick_a_mistake_is_one_more_line(log):
    log.launch("a")
    lines = log.tick("--wide")
    assert (len(lines), lines[-1]) == (3, "unknown flag --wide; see --help")


@pytest.mark.parametrize("wrong", [None, [], "x\0", -1, 1e400, True, {"used_percentage": "9"}])
def test_any_payload_field_may_be_wrong(wrong, capfd, monkeypatch):
    payload = json.loads((FIXTURES / "claude/parallel-mid/stdin.json").read_bytes()) | {"rate_limits": {}, "agent": {}}
    monkeypatch.setattr(Input, "__init__", lambda self: vars(self).update(fault="", head=b""))
    for client in clients.HOMES:
        for key, value in payload.items():
            for broken in (wrong, dict.fromkeys(value, wrong) if isinstance(value, dict) else wrong):
                piped = Input()
                piped.payload = payload | {key: broken}
                host = clients.load(client).read_payload(piped.payload)
                once.StatusLine(Options([]), host).tick(client, piped)
                assert capfd.readouterr().out.strip()


@pytest.mark.parametrize("stdin", [b"{}", b"not json", b'{"model": ', b"[1]", b"\xff\xfe", b"{" * 5000])
def test_any_stdin_draws_something(stdin):
    assert hud(stdin=stdin).strip()


def test_a_payload_over_the_limit_is_refused_but_a_transcripts_long_first_line_is_not(log):
    assert "at most 1 MB" in hud(stdin=log.payload(padding="x" * 2_000_000))
    log.prompt("x" * 2_000_000)
    log.finished("a")
    assert "✦ 1/1" in hud(stdin=log.path.read_bytes())


def test_a_payload_with_a_bom_a_cjk_path_and_indents_is_read_in_any_locale(home):
    log = Log(home / "项目", folder=home / "商店")
    log.launch("a", description="调查 café")
    payload = b"\xef\xbb\xbf" + json.dumps(log.payload(), indent=2, ensure_ascii=False).encode()
    output = hud(stdin=payload, LC_ALL="C", PYTHONIOENCODING="cp1252")
    assert "商店" in output
    assert "调查 café" in output


@pytest.mark.parametrize(("sent", "shown"), [(b"", "within 2 s"), (b'{"model": "Opus"}\n', "Opus")])
def test_stdin_that_stays_open_does_not_hang_a_tick(sent, shown):
    with subprocess.Popen(COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(sent)
        process.stdin.flush()
        assert process.wait(20) == 0
        assert shown in process.stdout.read().decode()


@posix_only
@pytest.mark.parametrize("command", [[], ["tree"]])
def test_stdout_closed_early_is_no_error(log, command):
    log.launch("a")
    reading, writing = os.pipe()
    os.close(reading)
    stdin = b"" if command else json.dumps(log.payload()).encode()
    result = subprocess.run([*COMMAND, *command], input=stdin, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (result.returncode, result.stderr) == (0, b"")


def slow_tick(log, monkeypatch, capfd, patience=1.0, batch=2000):
    """A tick with time for only one small batch."""
    monkeypatch.setattr(once, "BUDGET", -1)
    monkeypatch.setattr(tail, "BATCH", batch)
    monkeypatch.setattr(Input, "__init__", lambda self: vars(self).update(fault="", head=b"", payload=log.payload()))
    host = clients.load("claude").read_payload(log.payload())
    host.patience = patience
    once.StatusLine(Options(["--color=never"]), host).tick("claude", Input())
    return capfd.readouterr().out


def test_a_long_read_is_spread_over_ticks_that_show_no_old_agents(log, monkeypatch, capfd):
    log.finished(*"abcdefghijklmno")
    outputs = []
    while not outputs or "catching up" in outputs[-1]:
        outputs.append(slow_tick(log, monkeypatch, capfd))
        assert len(outputs) < 100
    assert len(outputs) > 5
    assert not any("✦" in output or "◐" in output for output in outputs[:-1])
    assert "✦ 15/15" in outputs[-1]


def test_without_a_cache_a_tick_reads_on_and_names_the_fault_only_at_the_hosts_deadline(log, home, monkeypatch, capfd):
    write(home / "cache", "a file in the way")
    log.finished(*"abcdefghijklmno")
    assert "✦ 15/15" in slow_tick(log, monkeypatch, capfd, patience=60)
    assert "cannot write to" in slow_tick(log, monkeypatch, capfd, patience=-1)


def test_a_few_new_lines_are_drawn_even_when_the_machine_is_slow(log, monkeypatch, capfd):
    log.finished("a")
    assert "✦ 1/1" in slow_tick(log, monkeypatch, capfd, batch=tail.BATCH)


def test_an_unforeseen_error_is_one_line_and_doctor_shows_it(log, monkeypatch, capfd):
    monkeypatch.setattr(Input, "__init__", lambda self: vars(self).update(fault="", payload=log.payload()))
    monkeypatch.setattr(once, "status_lines", lambda *_, **__: 1 / 0)
    assert once.run_once([]) == 0
    assert capfd.readouterr().out == "subagent-hud: ZeroDivisionError; run `subagent-hud doctor`\n"
    assert "ZeroDivisionError: division by zero" in run("doctor").stdout


def test_the_bundle_follows_its_sources_and_survives_being_cut_short(tmp_path):
    package = tmp_path / "copy/subagent_hud"
    shutil.copytree(os.path.dirname(subagent_hud.__file__), package, ignore=shutil.ignore_patterns("__pycache__"))

    def tick():
        return subprocess.run(
            [sys.executable, *COMMAND[2:]], input=b"{}", capture_output=True, cwd=package.parent
        ).stdout

    assert b"no agents" in tick()
    (bundle,) = (package / "__pycache__").glob("bundle.*.bin")
    source = package / "render/status.py"
    source.write_bytes(source.read_bytes().replace(b'"no agents"', b'"nobody here"'))
    assert b"nobody here" in tick()
    bundle.write_bytes(bundle.read_bytes()[:20_000])
    assert b"nobody here" in tick()
