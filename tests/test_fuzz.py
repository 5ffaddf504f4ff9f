"""Fields replaced by null or a wrong type, in every kind of record. FUZZ=all tries every field with every value."""

import copy
import json
import os
import random
import sqlite3
from contextlib import closing

import pytest
from support import FIXTURES, copy_recording
from test_other_clients import muse_session

from subagent_hud.clients.base import Host
from subagent_hud.clients.finding import find_source
from subagent_hud.fields import moment
from subagent_hud.options import Options
from subagent_hud.render.document import document, to_json
from subagent_hud.render.look import Look
from subagent_hud.render.status import status_lines
from subagent_hud.session import Session
from subagent_hud.settings.config import Config
from subagent_hud.settings.output_schema import Output
from subagent_hud.storage.cache import Cache
from subagent_hud.views.report import Report

WRONG = [None, 7, -1.5, 10**30, True, "", "../\0\ud800", [], [None, {}], {}, {"type": []}]
RECORDINGS = ["muse", *sorted("/".join(truth.parts[-3:-1]) for truth in FIXTURES.rglob("truth.json"))]
QUICK = 60


def places(value, path=()):
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, inner in items:
        yield (*path, key)
        yield from places(inner, (*path, key))


def replaced(value, path, wrong):
    value = inner = copy.deepcopy(value)
    for key in path[:-1]:
        inner = inner[key]
    inner[path[-1]] = wrong
    return value


def file_records(path):
    texts = path.read_text("utf-8").splitlines() if path.suffix == ".jsonl" else [path.read_text("utf-8")]
    for index, text in enumerate(texts):

        def put(record, index=index):
            path.write_text(
                "\n".join([*texts[:index], json.dumps(record, separators=(",", ":")), *texts[index + 1 :], ""]), "utf-8"
            )

        yield path, json.loads(text), put


def database_records(path):
    for table in ("message", "part"):
        with closing(sqlite3.connect(path)) as database:
            rows = database.execute(f"SELECT id, data FROM {table}").fetchall()
        for id, data in rows:

            def put(record, table=table, id=id):
                with closing(sqlite3.connect(path)) as database, database:
                    database.execute(f"UPDATE {table} SET data = ? WHERE id = ?", (json.dumps(record), id))

            yield path, json.loads(data), put


@pytest.mark.parametrize("recording", RECORDINGS)
def test_a_wrong_field_crashes_nothing_and_spares_other_agents(recording, tmp_path):
    root = tmp_path / "copy"
    transcript, truth = (muse_session(root), {}) if recording == "muse" else copy_recording(recording, root)
    source = find_source(str(transcript), "", truth.get("session_id", ""))
    look = Look(Config(), Options([]), Host())

    def answer(keep):
        session = Session(source, Config(), keep)
        assert session.refresh()
        snapshot = session.snapshot(moment(truth.get("now")), replay=True)
        Output.model_validate_json(to_json(snapshot))
        assert status_lines(snapshot, Host(), look, []) and Report(snapshot, look).lines()
        assert Cache().save("state", (session.agents.freeze(), session.reader.notes))
        # Who waits is inferred from what all members are doing, so it is compared as running.
        return session, {a["id"]: a["status"].replace("waiting", "running") for a in document(snapshot)["agents"]}

    session, before = answer(100)
    parents = {entry.parent_id for entry in session.agents.entries.values()}
    leaves = {session.reader.log_of(entry): id for id, entry in session.agents.entries.items() if id not in parents}
    files = [path for path in sorted(root.rglob("*.json*")) if path.suffix != ".zst" and path.parent != root]
    records = [record for path in files for record in file_records(path)]
    records += [record for path in root.glob("opencode.db") for record in database_records(path)]
    cases = [(*record, place, wrong) for record in records for place in places(record[1]) for wrong in WRONG]
    chance = random.Random(recording)
    budget = os.environ.get("FUZZ", QUICK)
    for path, record, put, place, wrong in (
        cases if budget == "all" else chance.sample(cases, min(int(budget), len(cases)))
    ):
        put(replaced(record, place, wrong))
        answer(0)
        _, after = answer(100)
        put(record)
        if leaf := leaves.get(str(path)):
            assert {id: after.get(id) for id in before if id != leaf} == {
                id: before[id] for id in before if id != leaf
            }, place
