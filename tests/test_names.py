"""Themed names: the registry, assignments, the hook and the edits."""

import hashlib
import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import Log, configure, hud, run, write

from subagent_hud.names.file import clean_name
from subagent_hud.names.registry import Registry, load_registry

POOLS = Registry().pools


@pytest.fixture
def file(home):
    return home / ".claude/named-subagents.json"


def names(*arguments, stdin=b""):
    return {
        agent["description"]: agent["name"] for agent in json.loads(hud(*arguments, "--json", stdin=stdin))["agents"]
    }


def draw(count, agent_type="", task=""):
    registry, drawn = load_registry("."), []
    for number in range(count):
        drawn.append(registry.draw(str(number), agent_type, task, {name.lower() for name in drawn}))
    return drawn


def hook(call, session="s1", env=None, **launch):
    event = {"session_id": session, "tool_name": "Agent", "tool_use_id": call, "tool_input": {"prompt": "p"} | launch}
    return json.loads(hud("name-agent", stdin=event, **env or {}) or "null")


def test_the_registry_is_large_and_every_name_is_usable_and_unique():
    everyone = [name for pool in POOLS.values() for name in pool]
    assert (len(POOLS) >= 14, len(everyone) >= 400) == (True, True)
    assert len({name.lower() for name in everyone}) == len(everyone)
    assert all(re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name) for name in everyone)


@pytest.mark.parametrize(
    ("given", "cleaned"),
    [
        ("Mary Shelley", "MaryShelley"),
        ("Zoë", "Zoe"),
        ("Łukasz", "Lukasz"),
        ("-x_1", "x_1"),
        ("漢", ""),
        ("a" * 99, "a" * 64),
    ],
)
def test_names_are_cleaned_to_the_clients_rule(given, cleaned):
    assert clean_name(given) == cleaned


def test_the_pool_is_picked_by_type_then_by_the_task():
    pick = Registry().pool_for
    assert [pick("Explore", "Fix it"), pick("x", "Fixing the tests"), pick("x", "Prefix it")] == [
        "explore",
        "debug",
        "default",
    ]


def test_an_exhausted_pool_spills_to_the_default_then_anywhere_then_numbers():
    drawn = draw(452, "Explore")
    assert (set(drawn[:30]), set(drawn[30:60])) == (set(POOLS["explore"]), set(POOLS["default"]))
    assert (len(set(drawn)), ["-" in name for name in drawn[449:]]) == (452, [False, True, True])


def test_own_names_get_about_half_the_draws(file):
    write(file, {"names": [f"Mine{number}" for number in range(50)]})
    assert 10 <= sum(name.startswith("Mine") for name in draw(40, "Plan")) <= 30


def test_layers_rename_then_remove_and_route(file, home):
    write(
        file, {"sets": {"code": ["Ada"], "debug": {"names": ["Bug"], "replace": True}}, "rename": {"hopper": "Grace"}}
    )
    fish = {"names": ["Cod", "Eel"], "for": ["Explore"], "keywords": ["deep sea"]}
    write(
        home / "shop/.claude/named-subagents.json",
        {"sets": {"fish": fish}, "rename": {"Eel": "Ada"}, "remove": ["Ada"]},
    )
    registry = load_registry(".")
    assert (registry.pools["code"][0], "Ada" in registry.everyone, registry.pools["debug"]) == ("Grace", False, ["Bug"])
    assert draw(1, "explore") == draw(1, "x", "Fix the Deep Sea") == ["Cod"]
    write(file, {"use": "ops"})
    assert draw(1, "explore")[0] in POOLS["ops"]
    write(home / "shop/.claude/named-subagents.json", {"only": True, "names": ["Solo"]})
    assert draw(2, "explore") == ["Solo", "Solo-2"]


def test_what_is_wrong_is_reported_and_the_rest_applies(file):
    write(file, {"names": ["Good", 5, "!!"], "use": "nope", "sets": {"a": 1, "b": ["Fine"]}, "run": "rm -rf"})
    registry = load_registry(".")
    assert (registry.own, registry.pools["b"], len(registry.problems)) == (["Good"], ["Fine"], 5)


def test_a_projects_file_has_limits(home):
    path = home / "shop/.claude/named-subagents.json"
    sets = {f"s{n}": {"names": ["X"], "keywords": [f"k{k}" for k in range(300 * (n == 0))]} for n in range(150)}
    write(path, {"names": [f"N{number}" for number in range(2500)], "sets": sets})
    registry = load_registry(".")
    assert (len(registry.own), len(registry.pools) - len(POOLS), len(registry.by_word[0])) == (2000, 100, 200)
    write(path, {"names": ["Big"], "padding": " " * 300_000})
    assert (load_registry(".").own, "256 KB" in load_registry(".").problems[0]) == ([], True)


def test_a_file_with_a_bom_and_crlf_reads_and_edits_like_a_clean_one(file):
    write(file, b'\xef\xbb\xbf{\r\n "names" : [ "Zo\xc3\xab" ]\r\n}')
    hud("names", "add", "Ann")
    assert load_registry(".").own == ["Zoe", "Ann"]


def test_a_name_is_for_life_in_every_view_and_a_given_one_wins(log, home, file):
    for agent in "ab":
        log.launch(agent)
    log.launch("c", name="given")
    assert names(log.path) == {"a": None, "b": None, "c": "given"}
    hud("names", "on")
    first = names(stdin=log.payload())
    assert (first["c"], {first["a"], first["b"]} <= set(POOLS["explore"]), len(set(first.values()))) == (
        "given",
        True,
        3,
    )
    shutil.rmtree(home / "cache")
    write(file, {"only": True, "names": ["Other"]})
    assert names("tree") == names(log.path) == first
    hud("names", "off")
    assert names(stdin=log.payload())["a"] is None


def test_a_name_that_could_not_be_stored_gives_way_to_the_stored_one(log, home):
    configure(home, "names = true")
    log.launch("a")
    write(home / "state", "a file in the way")
    assert names(stdin=log.payload())["a"] in POOLS["explore"]
    (home / "state").unlink()
    name = hook("call_a", subagent_type="Plan")["hookSpecificOutput"]["updatedInput"]["name"]
    assert names(stdin=log.payload()) == {"a": name}


def test_a_name_survives_clear(log, home, file):
    configure(home, "names = true")
    log.launch("a")
    before = names(log.path)
    cleared = Log(home, "s2")
    cleared.prompt()
    write(cleared.file("a", ".meta.json"), log.file("a", ".meta.json").read_bytes())
    write(file, {"use": "ops"})
    assert names(cleared.path) == before


def test_a_replay_repeats_its_names_and_stores_nothing(log, home):
    configure(home, "names = true")
    log.launch("a")
    assert names(log.path, "--now", "last") == names(stdin=log.path.read_bytes()) != {"a": None}
    assert not (home / "state").exists()


def test_assignments_of_format_1_still_open(log, home):
    configure(home, "names = true")
    log.launch("a")
    write(home / "state/subagent-hud/names/s1.json", {"format": 1, "names": {"call_a": "Stored"}})
    assert names(log.path) == {"a": "Stored"}


def test_a_session_id_never_leads_out_of_the_names_folder(home):
    event = {"session_id": "../../out", "tool_name": "Agent", "tool_use_id": "c", "tool_input": {"prompt": "p"}}
    assert hud("name-agent", stdin=event) == hud("name-agent", stdin=event) != ""
    stored = [path.relative_to(home / "state/subagent-hud").as_posix() for path in home.rglob("*.json")]
    assert stored == [f"names/{hashlib.sha256(b'../../out').hexdigest()[:16]}.json"]


def test_the_hook_adds_only_a_name_which_the_status_line_shares(log, home):
    reply = hook("call_a", subagent_type="Plan")
    name = reply["hookSpecificOutput"]["updatedInput"]["name"]
    launch = {"prompt": "p", "subagent_type": "Plan", "name": name}
    assert reply == {"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": launch}}
    configure(home, "names = true")
    log.launch("a")
    assert names(log.path) == {"a": name}


def test_concurrent_launches_get_different_names(file):
    write(file, {"only": True, "names": ["One", "Two"]})
    with ThreadPoolExecutor(12) as pool:
        replies = list(pool.map(hook, map(str, range(12))))
    assert len({reply["hookSpecificOutput"]["updatedInput"]["name"] for reply in replies}) == 12


def test_when_the_hook_does_nothing(home):
    assert hook("1", name="given") is None
    assert hook("1", env={"CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS": "1"}) is None
    assert hud("name-agent", stdin=b"garbage") == ""
    write(home / "state", "a file in the way")
    assert hook("1") is None
    (home / "state").unlink()
    hud("names", "off")
    assert hook("1") is None


def test_edits_keep_what_they_do_not_touch(file, home):
    write(file, {"$schema": "x", "remove": ["Ann"]})
    for edit in ("add Ann Bob", "remove Bob Holmes", "rename Ann Anna", "rename Anna Annie",
                 "set fish Cod --for Explore", "set gone X", "use gone", "unset gone", "use fish", "only"):  # fmt: skip
        hud("names", *edit.split())
    assert json.loads(file.read_bytes()) == {
        "$schema": "x", "remove": ["Bob", "Holmes"], "names": ["Ann"], "rename": {"Ann": "Annie"},
        "sets": {"fish": {"names": ["Cod"], "for": ["Explore"]}}, "use": "fish", "only": True,
    }  # fmt: skip
    hud("names", "add", "--project", "Local")
    assert "Annie, Local" in hud("names")


@pytest.mark.parametrize(
    "content",
    ["# mine\nMary Shelley\r\n\nZoë\n", '["Mary Shelley", "Zoë"]', '\ufeff{"names": ["Mary Shelley", "Zoë"]}'],
)
def test_import_takes_three_forms(file, home, content):
    write(file, {"names": ["Zoe"]})
    hud("names", "import", write(home / "list", content))
    assert json.loads(file.read_bytes()) == {"names": ["Zoe", "MaryShelley"]}


@pytest.mark.parametrize(
    "content", ['{"names": ["A",]}', '{"names": "A"}', "[]", json.dumps({"names": ["A"] * 2001})], ids=range(4)
)
def test_edits_refuse_a_file_that_they_cannot_read_in_full_and_reset_backs_it_up(file, home, content):
    write(file, content)
    assert (run("names", "add", "B").returncode, file.read_text()) == (2, content)
    hud("names", "reset")
    (backup,) = (home / "state/subagent-hud/backups").iterdir()
    assert (file.exists(), backup.read_text()) == (False, content)


def test_names_on_keeps_the_config_files_comments_and_tables(home):
    path = configure(home, '# mine\n[colors]\nidle = "red"  # yes\n')
    hud("names", "on")
    assert "names = true" in hud("config")
    assert [line for line in path.read_text().splitlines() if "#" in line] == ["# mine", 'idle = "red"  # yes']
