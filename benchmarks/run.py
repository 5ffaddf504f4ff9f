"""Prints the tables of docs/performance.md. Every session lies in a throw-away home. Needs Linux."""

import argparse
import json
import os
import platform
import random
import shutil
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import live
from measure import Bench
from sessions import CLIENTS, Claude, CopilotInBackground, CopilotWithTodos, Generated

GENERATOR = Path(__file__).parent.parent.parent / "shared/tools/make_session.py"


def table(*columns):
    print()
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    print(
        "|",
        " | ".join(
            f"{cell:.{2 if cell < 3 else 1 if cell < 20 else 0}f}×" if isinstance(cell, float) else cell
            for cell in cells
        ),
        "|",
        flush=True,
    )


class Run:
    def __init__(self, scratch, seed, generator):
        self.scratch, self.seed, self.bench = scratch, seed, Bench(scratch)
        self.standard = partial(Generated, generator) if generator.exists() else Claude

    @contextmanager
    def session(self, kind, mb, finished, running=8, **options):
        home = Path(tempfile.mkdtemp(dir=self.scratch))
        session = kind(home, mb, finished, running, self.seed, **options)
        os.sync()
        time.sleep(2)  # a folder that has just changed is listed again on every tick
        yield session
        shutil.rmtree(home)

    def ticks(self):
        table("Claude Code session", "Warm tick", "Empty cache", "Peak warm", "Peak cold")
        for name, *shape in (
            ("1 MB, 5 finished", self.standard, 1, 5),
            ("10 MB, 20 finished", self.standard, 10, 20),
            ("100 MB, 200 finished", self.standard, 100, 200),
            ("1 GB, 200 finished", self.standard, 1000, 200),
            ("100 MB of CJK text", partial(Claude, cjk=True), 100, 200),
            ("10 MB, 5,000 finished", Claude, 10, 5000),
            ("10 MB, 500 running", Claude, 10, 20, 500),
            ("Three 32 MB lines", Claude, 1, 5),
        ):
            with self.session(*shape) as session:
                if "lines" in name:
                    session.add_images(3)
                tick = session, self.bench.hud, json.dumps(session.payload).encode()
                cold, warm = self.bench.cold(*tick, rounds=5), self.bench.warm(*tick, rounds=61)
                row(name, warm, cold, *[f"{self.bench.peak_mb(*tick, cold=cold):.0f} MB" for cold in (False, True)])

    def interfaces(self):
        bench, hud = self.bench, self.bench.hud
        table("Session", "Tick", "Path", "`--tmux`", "`--json --all`", "`tree`", "Pipe", "First read", "`watch` starts")
        for kind in CLIENTS:
            for size, finished in ((1, 5), (100, 200)):
                with self.session(kind, size, finished) as session:
                    path = str(session.path)
                    log = session.path / "agents/main/wire.jsonl" if session.path.is_dir() else session.path
                    first = bench.cold(session, [*hud, path])
                    piped = "" if kind.client == "opencode" else bench.warm(session, hud, log, rounds=3)
                    with live.Watch(bench, session) as watch:
                        frame = f"{watch.first_frame_ms():.0f} ms"
                    tick = bench.warm(session, hud, json.dumps(session.payload).encode()) if session.payload else ""
                    others = [path], ["--tmux"], [path, "--json", "--all"], ["tree", path]
                    warm = [bench.warm(session, [*hud, *arguments], rounds=11) for arguments in others]
                    row(f"{kind.client}, {size} MB", tick, *warm, piped, first, frame)

    def extras(self):
        bench, hud = self.bench, self.bench.hud
        table("On a 10 MB Claude Code session", "Warm")
        with self.session(self.standard, 10, 20) as session:
            payload = json.dumps(session.payload).encode()
            row("Tick", bench.warm(session, hud, payload))
            for other in ("ccstatusline", "agent-statusline"):
                if command := shutil.which(other):
                    row(other, bench.warm(session, [command], payload, rounds=7))
            bench.run(session, [*hud, "names", "on"])
            row("Tick with a config file and names", bench.warm(session, hud, payload))
            launch = {"session_id": "s", "tool_name": "Agent", "tool_input": {"description": "Fix it"}}
            row(
                "Naming hook",
                bench.warm(
                    session, [*hud, "name-agent"], lambda n: json.dumps(launch | {"tool_use_id": str(n)}).encode()
                ),
            )

        table("Copilot tick, 10 MB", "Warm")
        for name, *shape in (
            ("Opening `session.db`", CopilotWithTodos, 10, 20),
            ("200 idle agents", CopilotInBackground, 10, 200),
        ):
            with self.session(*shape) as session:
                row(name, bench.warm(session, hud, json.dumps(session.payload).encode()))

    def watch(self):
        table("`watch`, 100 MB Claude Code session", "")
        with self.session(self.standard, 100, 200) as session:
            for figure in live.figures(self.bench, session):
                row(*figure)
        with self.session(Claude, 1, 5) as session:
            for figure in live.among_old_sessions(self.bench, session):
                row(*figure)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", default=["ticks", "interfaces", "extras", "watch"], help="default: %(default)s"
    )
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="default: a new one")
    parser.add_argument("--generator", type=Path, default=GENERATOR, help="for standard sessions, if it exists")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        run = Run(Path(scratch).resolve(), arguments.seed, arguments.generator)
        with run.session(Claude, 0, 0) as session:
            bare = sorted(run.bench.bare(session) for _ in range(21))[10]
        machine = f"Python {platform.python_version()}, {sys.platform} {platform.machine()}, {os.cpu_count()} cores"
        print(f"{machine}, seed {arguments.seed}. 1× is `python -c pass`, about {bare * 1000:.1f} ms.")
        for part in arguments.parts:
            getattr(run, part)()


if __name__ == "__main__":
    main()
