"""`install`, `uninstall` and the kept status line."""

import json
import os
import signal
import subprocess
import sys
import time
import tomllib

import pytest
from support import eventually, hud, posix_only, run, write

from subagent_hud.setup import shell
from subagent_hud.setup.slots import record_path

MINE = {"type": "command", "command": "echo mine", "padding": 1}
SAVED_AS = [
    b'{\n  "z": [1,2, 3],\n  "n": 1.50,\n  "s": "caf\xc3\xa9 \\u00e9"\n}\n',
    b'\xef\xbb\xbf{\r\n\t"statusLine": {"type":"command","command":"echo mine"},\r\n\t"a": 1\r\n}',
    b'{"hooks":{"PreToolUse":[{"matcher":"Bash","hooks":[]}]},"statusLine":{"command":"x","refreshInterval":9}}',
    b'{\n    "hooks": {}\n}\n',
    b"{}",
]


@pytest.fixture
def settings(home):
    return home / ".claude/settings.json"


def setting(path):
    return json.loads(path.read_bytes())["statusLine"]


def call(settings, payload, **env):
    command = shell.shell_call(setting(settings)["command"])
    env = os.environ | {"NO_COLOR": "1"} | env
    return (
        subprocess.run(command, input=json.dumps(payload).encode(), capture_output=True, env=env)
        .stdout.decode()
        .splitlines()
    )


def keep(settings, command, **fields):
    write(settings, {"statusLine": {"type": "command", "command": command} | fields})
    hud("install")


def test_the_command_is_absolute_ticks_and_imports_nothing_from_the_project(settings, log, home):
    hud("install")
    assert os.path.abspath(sys.executable).replace("\\", "/") in setting(settings)["command"]
    assert setting(settings)["refreshInterval"] == 1
    for folder in (home / "shop", home / "on-path"):
        for name in ("subagent_hud/__init__.py", "jiter.py", "sitecustomize.py"):
            write(folder / name, "raise SystemExit('imported from the project')")
    log.launch("a")
    assert call(settings, log.payload(), PYTHONPATH=str(home / "on-path"))[1].startswith("◐ Explore")


@pytest.mark.parametrize("original", SAVED_AS)
@pytest.mark.parametrize("flags", [[], ["--replace"], ["--name-agents"]])
def test_twice_changes_nothing_and_uninstall_restores_every_byte(settings, original, flags):
    write(settings, original)
    hud("install", *flags)
    once, before = settings.read_bytes(), json.loads(original)
    assert "Already installed" in hud("install", *flags) and "Already installed" in hud("install")
    assert settings.read_bytes() == once
    assert list(json.loads(once))[: len(before)] == list(before)
    assert all(json.loads(once)[key] == before[key] for key in before.keys() - {"statusLine", "hooks"})
    assert (b"\r\n" in original) == (once.count(b"\r\n") == once.count(b"\n") > 0)
    hud("uninstall")
    assert settings.read_bytes() == original


def test_a_file_that_install_made_goes_again(settings):
    hud("install", "--name-agents")
    hud("uninstall")
    assert not settings.exists()
    assert "Not installed" in hud("uninstall")


def test_uninstall_keeps_edits_made_since(settings):
    write(settings, {"statusLine": MINE})
    hud("install", "--name-agents")
    edited = json.loads(settings.read_bytes()) | {"theme": "light"}
    edited["statusLine"]["padding"] = 4
    edited["hooks"]["PreToolUse"][0]["hooks"].append({"command": "theirs"})
    write(settings, edited)
    hud("uninstall")
    assert json.loads(settings.read_bytes()) == {
        "statusLine": MINE | {"padding": 4},
        "hooks": {"PreToolUse": [{"matcher": "Agent|Task", "hooks": [{"command": "theirs"}]}]},
        "theme": "light",
    }


def test_uninstall_leaves_a_status_line_that_replaced_ours(settings):
    hud("install")
    write(settings, {"statusLine": MINE})
    hud("uninstall")
    assert setting(settings) == MINE


@posix_only
def test_a_symlink_and_permissions_stay_and_a_private_backup_is_made(settings, home):
    target = write(home / "dotfiles/settings.json", SAVED_AS[0])
    target.chmod(0o640)
    settings.parent.mkdir()
    settings.symlink_to(target)
    hud("install")
    assert (settings.is_symlink(), target.stat().st_mode & 0o777, "command" in setting(target)) == (True, 0o640, True)
    (backup,) = (home / "state/subagent-hud/backups").iterdir()
    assert (backup.read_bytes(), backup.stat().st_mode & 0o777) == (SAVED_AS[0], 0o600)


@pytest.mark.parametrize("command", ["install", "uninstall"])
@pytest.mark.parametrize(("content", "line"), [(b'{\n"a": 1,\n// no\n}', 3), (b"[]", 1), (b'{\n"a": "\xe9"}', 2)])
def test_a_file_that_does_not_parse_is_refused_untouched(settings, command, content, line):
    write(settings, content)
    result = run(command)
    assert (result.returncode, settings.read_bytes()) == (2, content)
    assert f"{settings}, line {line}:" in result.stderr


def test_a_dry_run_shows_the_diff_and_writes_nothing(settings, home):
    write(settings, SAVED_AS[0])
    assert '+  "statusLine": {' in hud("install", "--dry-run")
    assert (settings.read_bytes(), (home / "state").exists()) == (SAVED_AS[0], False)


def test_a_projects_command_never_reaches_user_settings(settings, home):
    write(home / "shop/.claude/settings.json", {"statusLine": MINE})
    assert "--scope local" in hud("install")
    assert not [path for path in (settings, *(home / "state").rglob("*.json")) if "echo mine" in path.read_text()]
    hud("install", "--scope", "local")
    assert call(home / "shop/.claude/settings.local.json", {}) == ["mine"]


def test_a_local_install_draws_what_the_users_install_kept(settings, home):
    keep(settings, "echo mine")
    hud("install", "--scope", "local")
    assert call(home / "shop/.claude/settings.local.json", {}) == ["mine"]


def test_a_hand_written_entry_for_us_is_not_wrapped(settings):
    keep(settings, "~/.local/bin/subagent-hud --ascii")
    assert "--keep" not in setting(settings)["command"]


@pytest.mark.parametrize("key", ["padding", "command", "refreshInterval"])
def test_a_null_in_the_previous_status_line_comes_back(settings, key):
    before = write(settings, {"statusLine": MINE | {key: None}}).read_bytes()
    hud("install")
    hud("uninstall")
    assert settings.read_bytes() == before


def test_a_record_of_format_1_still_uninstalls(settings):
    write(settings, {"statusLine": {"command": f"/old/python {shell.ENTRY}", "refreshInterval": 1}})
    record = {"format": 1, "previous": MINE, "sources": {}, "depth": 1, "written": {"refreshInterval": 1, "padding": 0}}
    write(type(settings)(record_path(str(settings))), record)
    hud("uninstall")
    assert setting(settings)["command"] == "echo mine"
    assert os.path.basename(record_path("/a/settings.json")) == "53a625eff757e4f2.json"


@pytest.mark.parametrize(
    ("client", "file", "original"),
    [
        ("kimi", "tui.toml", '# mine\ntheme = "dark"  # yes\n\n[status_line]\ncommand = "echo mine" # old\n'),
        ("kimi", "tui.toml", 'theme = "dark"\r\n'),
        ("grok", "config.toml", '[ui]\n# keep\ncompact = true\n\n[models]\ndefault = "x"\n'),
        ("grok", "config.toml", '[models]\ndefault = "x"  # keep\n'),
        ("grok", "config.toml", '[ui.status_line]\ntype = "builtin"\nitems = ["cwd"]\n'),
        ("grok", "config.toml", "ui = { compact = true }\n"),
        ("copilot", "settings.json", '{\n  "banner": "never"\n}\n'),
    ],
)
def test_other_clients_settings_keep_their_comments_and_layout(client, file, original, home):
    path = write(home / "elsewhere" / file, original)
    env = dict.fromkeys(("KIMI_CODE_HOME", "GROK_HOME", "COPILOT_HOME"), str(path.parent))
    hud("install", "--client", client, **env)
    installed = path.read_bytes().decode()
    values = json.loads(installed) if client == "copilot" else tomllib.loads(installed)
    slot = values.get("statusLine") or values.get("status_line") or values["ui"]["status_line"]
    assert f"--client {client}" in slot["command"]
    assert installed.count("#") == original.count("#")
    assert "Already installed" in hud("install", "--client", client, **env)
    hud("uninstall", "--client", client, **env)
    assert path.read_bytes().decode().replace(" ", "") == original.replace(" ", "")


@pytest.mark.parametrize(
    ("bash", "start"), [("bash.exe", "'C:/Program Files/py.exe' -I"), (None, "& 'C:/Program Files/py.exe' -I")]
)
def test_the_command_on_windows_suits_the_shell_that_runs_it(monkeypatch, bash, start):
    monkeypatch.setattr(shell, "sys", type("sys", (), {"platform": "win32", "executable": "C:\\Program Files\\py.exe"}))
    monkeypatch.setattr(shell, "_git_bash", lambda: bash)
    monkeypatch.setattr(shell.os.path, "abspath", str)
    assert shell.own_command().startswith(start)


@posix_only
class TestKeptStatusLine:
    def test_gets_the_same_stdin_and_is_drawn_in_place_of_the_session_line(self, settings, log):
        keep(settings, "cat; echo; echo second")
        log.launch("a")
        lines = call(settings, log.payload())
        assert (lines[:2], len(lines), lines[2][0]) == ([json.dumps(log.payload()), "second"], 3, "◐")
        hud("install", "--replace")
        assert call(settings, log.payload())[0].startswith("Opus")
        assert setting(settings)["refreshInterval"] == 1

    def test_runs_again_only_when_more_than_a_duration_changes(self, settings, log):
        keep(settings, "echo >> runs; wc -l < runs")
        costs = [{"total_duration_ms": 1}, {"total_duration_ms": 2}, {"total_duration_ms": 3, "total_cost_usd": 1}]
        assert [call(settings, log.payload(cost=cost))[0].strip() for cost in costs] == ["1", "1", "2"]

    def test_runs_on_its_own_interval(self, settings, log):
        keep(settings, "echo >> runs; wc -l < runs", refreshInterval=1)
        call(settings, log.payload())
        time.sleep(1.05)
        assert call(settings, log.payload())[0].strip() == "2"

    def test_may_take_two_seconds(self, settings, log):
        keep(settings, "sleep 2; echo slow")
        assert setting(settings)["refreshInterval"] == 3
        assert eventually(lambda: call(settings, log.payload(n=time.time())) == ["slow"])

    def test_a_timeout_reuses_the_last_output_and_leaves_no_process(self, settings, log, home):
        keep(settings, "echo first; test -e pid && { sleep 60 & echo $! > pid; wait; }; touch pid")
        assert [call(settings, log.payload(n=n)) for n in (1, 2)] == [["first"], ["first"]]
        assert eventually(lambda: is_gone(home / "shop/pid"))

    @pytest.mark.parametrize("number", [signal.SIGTERM, 9])
    def test_dies_with_the_tick(self, settings, home, number):
        keep(settings, "sleep 60 & echo $! > pid; wait")
        with subprocess.Popen("exec " + setting(settings)["command"], shell=True, stdin=subprocess.PIPE) as tick:
            tick.stdin.write(b"{}")
            tick.stdin.close()
            assert eventually(lambda: (home / "shop/pid").exists() and (home / "shop/pid").read_text())
            tick.send_signal(number)
        assert eventually(lambda: is_gone(home / "shop/pid"))

    def test_that_fails_gives_way_to_our_session_line(self, settings, log):
        keep(settings, "echo broken; exit 1")
        assert call(settings, log.payload()) == ["Opus · shop"]


def is_gone(pid_file):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid_file.read_text().strip()], capture_output=True, text=True)
    return state.stdout.strip()[:1] in ("", "Z")
