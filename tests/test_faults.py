"""After any disturbance, the answer is that of an undisturbed read. KILLS sets how many ticks are killed."""

import errno
import io
import json
import os
import random
import subprocess
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import COMMAND, append, hud, posix_only, read, run, statuses, write

from subagent_hud.fields import iso, moment, parse
from subagent_hud.storage import abridge, cache
from subagent_hud.storage.cache import Cache


@pytest.fixture
def busy(log):
    log.finished(*"abcdefghijklm")
    log.launch("live")
    log.use("Read", by="live")
    return log


def ticked(log):
    return json.loads(log.tick("--json")[0])


def start_tick(log):
    process = subprocess.Popen(COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    process.stdin.write(json.dumps(log.payload()).encode())
    process.stdin.close()
    return process


def test_ticks_killed_at_random_while_a_writer_appends(log):
    chance, started = random.Random(1), time.monotonic()
    log.prompt()
    log.tick()
    lifetime = time.monotonic() - started
    for number in range(int(os.environ.get("KILLS", 60))):
        with start_tick(log) as process:
            log.launch(f"a{number}")
            log.use("Read", by=f"a{number}")
            log.notify(f"a{number - 3}")
            time.sleep(chance.uniform(0, lifetime * 1.3))
            process.kill()
    assert ticked(log) == log.read(keep=10)


def test_twenty_ticks_at_once(busy):
    for wave in range(3):
        for process in [start_tick(busy) for _ in range(20)]:
            with process:
                output = process.stdout.read().decode()
                assert f"✦ {13 + wave}/{14 + wave}" in output or "catching up" in output
        busy.finished(f"more{wave}")
    assert ticked(busy) == busy.read(keep=10)


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data.replace(b"Read", b"Rxad"), None]
)
@pytest.mark.parametrize("which", [0, 1])
def test_a_corrupt_or_missing_cache_file(busy, home, damage, which):
    ticked(busy)
    file = sorted((home / "cache/subagent-hud").glob("*.bin"), key=lambda path: path.stat().st_mtime_ns)[which]
    file.write_bytes(damage(file.read_bytes())) if damage else file.unlink()
    busy.notify("a")
    assert ticked(busy) == busy.read(keep=10)


def test_a_cache_from_another_version_is_not_read():
    old = Cache()
    old.version = "0.0.1"
    assert old.save("key", "value")
    assert (old.load("key"), Cache().load("key")) == ("value", None)


@posix_only
def test_a_cache_folder_that_others_can_write_to_is_not_used(busy, home):
    assert Cache().save("key", "value")
    folder = home / "cache/subagent-hud"
    assert {path.stat().st_mode & 0o077 for path in (folder, *folder.iterdir())} == {0}
    folder.chmod(0o777)
    before = set(folder.iterdir())
    assert ticked(busy) == busy.read(keep=10)
    assert (Cache().load("key"), set(folder.iterdir())) == (None, before)


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_cache_that_has_become_full_or_read_only(busy, monkeypatch, code):
    def refuse(*_):
        raise OSError(code, os.strerror(code))

    busy.read(keep=10, cache=Cache())
    monkeypatch.setattr(cache, "write_beside", refuse)
    for agent in ("live", "a"):
        busy.notify(agent)
        assert busy.read(keep=10, cache=Cache()) == busy.read(keep=10)


@posix_only
def test_a_write_that_fails_halfway_leaves_nothing_behind(busy, home):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    result = subprocess.run(COMMAND, input=json.dumps(busy.payload()).encode(), capture_output=True, preexec_fn=limit)
    assert (result.returncode, "✦ 13/14" in result.stdout.decode()) == (0, True)
    assert not list((home / "cache/subagent-hud").glob("*.tmp"))


def test_old_cache_files_are_pruned(home):
    stale = write(home / "cache/subagent-hud/stale.bin", "x")
    stale.parent.chmod(0o700)
    os.utime(stale, (1, 1))
    assert Cache().save("key", 1)
    assert not stale.exists()


@pytest.mark.parametrize("agent", [None, "live"])
@pytest.mark.parametrize("fate", ["truncated", "overwritten", "replaced", "deleted"])
def test_a_log_that_is_not_just_appended_to_is_read_afresh(busy, agent, fate):
    before, path = ticked(busy), busy.file(agent)
    longer = path.read_bytes().replace(b"completed", b"failed").replace(b"Read", b"Write") + b"\n" * 500
    if fate in ("replaced", "deleted"):
        path.unlink()
    if fate != "deleted":
        path.write_bytes(path.read_bytes().split(b"\n")[0] + b"\n" if fate == "truncated" else longer)
    after = ticked(busy)
    assert after != before
    assert after == json.loads(busy.tick("--json", XDG_CACHE_HOME=str(busy.home / "fresh"))[0])


@posix_only
@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: os.symlink(path, path)])
def test_a_log_that_cannot_be_read_is_named_and_costs_nothing_lasting(busy, make):
    for agent, rows in (("live", 6), (None, 2)):
        path = busy.file(agent)
        path.rename(aside := path.with_suffix(".aside"))
        make(path)
        lines = busy.tick("--width", 400)
        assert (len(lines), lines[-1].startswith(f"cannot read {path}")) == (rows, True)
        assert run(path).returncode == 2
        path.rmdir() if path.is_dir() else path.unlink()
        aside.rename(path)
    assert ticked(busy) == busy.read(keep=10)


def test_half_a_line_waits_and_a_whole_one_needs_no_newline(log):
    log.finished("a")
    data = log.path.read_bytes()
    for end, status in ((-40, "running"), (-1, "completed"), (None, "completed")):
        with log.path.open("r+b") as file:
            file.write(data[:end])
            file.truncate()
        assert statuses(log.read(cache=Cache())) == {"a": status}


def test_a_file_with_no_line_to_read_is_refused(busy):
    busy.path.write_bytes(busy.path.read_bytes().replace(b"\n", b"\r"))
    assert "one JSON object on each line" in run(busy.path).stderr


def test_a_bad_line_costs_only_that_line(log):
    log.launch("a")
    with log.path.open("ab") as file:
        file.write(b'not json\n[1]\n{"type": "user", "mess\n\x00\xff\n' + b"[" * 100_000 + b"\n")
        file.write(b'{"type":"tool_use","id":"b","name":"Agent","input":{"description":"\\ud83d caf\xe9"}}\n')
    log.notify("a")
    assert statuses(log.read()) == {"a": "completed", "\ufffd caf\ufffd": "running"}
    assert "skipped 5 lines" in run("doctor").stdout
    assert "skipped 5 lines" in run(log.path).stderr
    assert len(log.tick()) == 3


@pytest.mark.parametrize(
    "resave",
    [
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\n" + data.replace(b"\n", b"\n\n  "),
        lambda data: data.replace(b":1000}", b":1000.0}"),
        lambda data: data.replace(b":1000}", b':"1000"}'),
        lambda data: data.replace(b'Z"', b'+00:00"'),
        lambda data: b"\n".join(json.dumps(json.loads(line), sort_keys=True).encode() for line in data.splitlines()),
    ],
)
def test_a_transcript_as_people_save_it(busy, resave):
    clean, piped = busy.read(), hud("--json", stdin=busy.path.read_bytes())
    for path in busy.home.rglob("*.json*"):
        path.write_bytes(resave(path.read_bytes()))
    assert (busy.read(), hud("--json", stdin=busy.path.read_bytes())) == (clean, piped)


@pytest.mark.parametrize(
    "spelling",
    ["2027-01-02T15:00:00Z", "2027-01-02 15:00:00", "2027-01-02t16:00:00.000000000+01:00", "20270102T150000z",
     1798902000, 1798902000000, 1798902000000000.0],
)  # fmt: skip
def test_times_in_any_spelling(spelling):
    assert iso(moment(spelling)) == "2027-01-02T15:00:00.000Z"


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on the address space")
def test_huge_lines_are_read_or_refused_under_a_memory_cap(log):
    call = log.call("Agent", description="a")
    log.result(
        call, [{"type": "image", "source": {"data": "A" * (32 << 20)}}], {"status": "completed", "totalTokens": 7}
    )
    log.raw({"type": "user", "numbers": [0] * (2 << 20)})
    with log.path.open("ab") as file:
        file.truncate(file.tell() + (140 << 20))
    append(log.path, {}, {"type": "tool_use", "id": "b", "name": "Agent", "input": {"description": "b"}})
    capped = ["sh", "-c", 'ulimit -d 45000; exec "$@"', "sh", *COMMAND, log.path, "--json"]
    result = subprocess.run(capped, capture_output=True, text=True)
    assert [(agent["status"], agent["tokens"]) for agent in json.loads(result.stdout)["agents"]] == [
        ("completed", 7),
        ("running", None),
    ]
    assert "skipped a line over 128 MB" in result.stderr


@given(st.lists(st.text('ab"\\\né🙂', max_size=30), max_size=5), st.integers(1, 9), st.booleans())
def test_abridging_keeps_the_structure_and_each_strings_start(monkeypatch, strings, piece, ascii_only):
    monkeypatch.setattr(abridge, "LONGEST_STRING", 12)
    monkeypatch.setattr(abridge, "PIECE", piece)
    stream = io.BytesIO(json.dumps({"all": strings, "last": 1}, ensure_ascii=ascii_only).encode() + b"\nnext")
    line, _, _ = abridge.abridge(stream.read(piece), stream)
    record = parse(line)
    assert (record["last"], stream.read()) == (1, b"next")
    for whole, short in zip(strings, record["all"], strict=True):
        assert whole.startswith(short.rstrip("\ufffd").rstrip("\ud83d"))
        assert short == whole or len(json.dumps(whole)) > 12


def test_more_live_agents_than_the_limit_are_counted_and_it_says_so(tmp_path):
    append(
        path := tmp_path / "crowd.jsonl", *[{"type": "tool_use", "id": f"t{n}", "name": "Agent"} for n in range(1500)]
    )
    lines = hud(path).splitlines()
    assert "✦ 0/1500" in lines[0]
    assert lines[-1].startswith("over 1000 live agents")
    assert len(read(path)["agents"]) == 1000
