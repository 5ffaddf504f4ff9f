"""The config file, and `doctor`."""

import json
import tomllib

import pytest
from support import configure, hud, run, write

from subagent_hud.settings.config import Config, load_config
from subagent_hud.settings.schema import Settings


def test_every_setting_has_one_default():
    assert {name: getattr(Config, name) for name in Settings.model_fields} == Settings().model_dump()
    assert {name for name in vars(Config) if name[0] != "_"} == {*Settings.model_fields, "problems"}


def test_config_shows_the_path_and_the_values_in_force(home):
    path = configure(home, "rows = 2\n[colors]\nfailed = 'bright_red'")
    output = hud("config")
    values = tomllib.loads(output)
    assert (values["rows"], values["colors"]["failed"], values["colors"]["idle"]) == (2, "bright_red", "blue")
    assert str(path) in output


def test_init_writes_every_default_as_a_comment_and_never_overwrites(home):
    defaults = hud("config").partition("\n")[2]
    hud("config", "init")
    path = home / "config/subagent-hud/config.toml"
    active = "\n".join(line[2:] for line in path.read_text().splitlines()[1:] if line.startswith("# "))
    assert tomllib.loads(active) == tomllib.loads(defaults)
    assert run("config", "init").returncode == 2


def test_schema_covers_the_config_and_the_output():
    schemas = json.loads(hud("config", "schema"))
    assert "rows" in schemas["config"]["properties"]
    assert "schema" in schemas["output"]["required"]
    assert json.loads(hud("config", "schema", "output")) == schemas["output"]


@pytest.mark.parametrize(
    ("bad", "named"),
    [("rwos = 1", "rwos"), ("rows = 0", "rows"), ("rows = true", "rows"), ("rows = five", "rows"),
     ("columns = ['x']", "columns"), ("colors.failed = 'puce'", "colors.failed"), ("colors = 1", "colors")],
)  # fmt: skip
def test_a_bad_setting_costs_only_itself_and_one_line(home, log, bad, named):
    configure(home, f"{bad}\nglyphs = 'ascii'\n")
    log.launch("a")
    _, row, fault = log.tick()
    assert row.startswith("> Explore")
    assert fault.startswith("config.toml: ") and f"{named}:" in fault


def test_a_change_is_seen_at_once_however_the_file_was_saved(home, log):
    log.launch("a")
    for content, mark in (
        (b'glyphs = "ascii"', ">"),
        (b"rows = 5", "◐"),
        (b'\xef\xbb\xbf\r\n  glyphs="ascii"\r\n', ">"),
    ):
        configure(home, content)
        assert [row[0] for row in log.tick()[1:]] == [mark]


def test_a_file_that_could_not_be_read_is_read_once_it_can_be(home, log):
    (home / "config/subagent-hud/config.toml").mkdir(parents=True)
    assert log.tick()[-1].startswith("config.toml: ")
    (home / "config/subagent-hud/config.toml").rmdir()
    configure(home, "")
    assert "config.toml" not in log.tick()[-1]


def test_thresholds_and_colours_apply(home, log):
    configure(home, "silence = 20\ncolors.warning = 'bright_blue'")
    log.launch("a")
    assert "\x1b[94mno response for 30s" in log.tick("--color=always", after=30)[1]


def test_an_oversized_file_is_refused(home):
    configure(home, "rows = 1\n" + "#" * 300_000)
    assert (load_config().rows, len(load_config().problems)) == (5, 1)


def test_doctor_passes_a_good_set_up_and_notes_files_with_no_launch(log):
    hud("install")
    log.launch("a")
    log.prompt(by="stray")
    output = hud("doctor")
    assert "runs through the shell in" in output
    assert "1 agent file with no launch: agent-stray.jsonl" in output


@pytest.mark.parametrize(
    ("file", "content", "says"),
    [
        (".claude/settings.json", {}, "no status line is set"),
        (".claude/settings.json", "{oops", "line 1"),
        (
            ".claude/settings.json",
            {"statusLine": {"command": "/gone/subagent-hud", "refreshInterval": 1}},
            "exit status",
        ),
        (".claude/settings.json", {"statusLine": {"command": "subagent-hud"}}, "refreshInterval is not 1"),
        ("shop/.claude/settings.json", {"statusLine": {"command": "other"}}, "wins, and runs something else"),
        ("shop/.claude/settings.local.json", {"disableAllHooks": True}, "disableAllHooks"),
        ("config/subagent-hud/config.toml", "rows = 0", "rows:"),
        (".claude/named-subagents.json", {"names": ["!!"]}, "not a usable name"),
        ("cache", "a file in the way", "cannot use"),
    ],
)
def test_doctor_names_each_failure_with_its_fix(home, file, content, says):
    hud("install")
    write(home / file, content)
    result = run("doctor")
    assert result.returncode == 1
    assert result.stdout.partition(says)[2].splitlines()[1].startswith("  Fix: ")


def test_doctor_runs_no_command_of_a_projects(home):
    write(
        home / "shop/.claude/settings.json",
        {"statusLine": {"command": "touch ran; subagent-hud", "refreshInterval": 1}},
    )
    assert "not run" in run("doctor").stdout
    assert not (home / "shop/ran").exists()
