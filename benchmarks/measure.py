"""Timing whole processes of an installed wheel, as ratios to its bare interpreter."""

import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

# A process inherits its parent's peak memory, so the one that measures it must be small.
PEAK = """import os, sys
usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)[2]
print(usage.ru_maxrss, file=sys.stderr)"""


@contextmanager
def one_core():
    """Cores can differ in speed, and successive processes tend to alternate between them."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    yield
    os.sched_setaffinity(0, cores)


class Bench:
    def __init__(self, scratch):
        self.python = str(scratch / "venv/bin/python")
        uv = [sys.executable, "-m", "uv", "--quiet"]
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", scratch / "venv"], check=True)
        project = Path(__file__).parent.parent
        subprocess.run(
            [
                *uv,
                "pip",
                "install",
                "--compile-bytecode",
                "--reinstall-package",
                "subagent-hud",
                "-p",
                self.python,
                project,
            ],
            check=True,
        )
        subprocess.run(
            [scratch / "venv/bin/subagent-hud", "install"], env=self.env(scratch), capture_output=True, check=True
        )
        self.hud = shlex.split(json.loads((scratch / ".claude/settings.json").read_bytes())["statusLine"]["command"])

    def env(self, home):
        return {
            "HOME": str(home),
            "PATH": os.environ["PATH"],
            "COLUMNS": "140",
            "LINES": "50",
            "LANG": "C.UTF-8",
            "TERM": "xterm",
        }

    def run(self, session, command, stdin=b""):
        """Seconds, and the result. `stdin` is bytes, or a file to pipe."""
        with open(stdin if isinstance(stdin, Path) else os.devnull, "rb") as file:
            source = {"stdin": file} if isinstance(stdin, Path) else {"input": stdin}
            started = time.perf_counter()
            result = subprocess.run(
                command, env=self.env(session.home), cwd=session.project, capture_output=True, check=True, **source
            )
            return time.perf_counter() - started, result

    def bare(self, session):
        return self.run(session, [self.python, "-c", "pass"])[0]

    def until_complete(self, session, command, stdin):
        """All the ticks that it takes count."""
        total, output = 0, b"catching up"
        while b"catching up" in output:
            seconds, result = self.run(session, command, stdin)
            total, output = total + seconds, result.stdout
        return total, output

    def ratio(self, session, command, stdin):
        """To the bare interpreter just before and after, since a shared machine's speed drifts."""
        with one_core():
            self.bare(session)
            before = self.bare(session)
            seconds, output = self.until_complete(session, command, stdin)
            return seconds / statistics.mean([before, self.bare(session)]), output

    def cold(self, session, command, stdin=b"", rounds=3):
        ratios = []
        for _ in range(rounds):
            shutil.rmtree(session.home / ".cache", ignore_errors=True)
            ratio, output = self.ratio(session, command, stdin)
            assert f"{len(session.running)} running".encode() in output, output[:500]
            ratios.append(ratio)
        return statistics.median(ratios)

    def warm(self, session, command, stdin=b"", rounds=31):
        """With new lines each time. `stdin` may be a function of the round."""
        ratios = []
        for number in range(rounds + 1):
            session.grow()
            ratios.append(self.ratio(session, command, stdin(number) if callable(stdin) else stdin)[0])
        return statistics.median(ratios[1:])

    def peak_mb(self, session, command, stdin, *, cold):
        if cold:
            shutil.rmtree(session.home / ".cache", ignore_errors=True)
        session.grow()
        peak, output = 0, b"catching up"
        while b"catching up" in output:
            _, result = self.run(session, [self.python, "-S", "-c", PEAK, *command], stdin)
            peak, output = max(peak, int(result.stderr)), result.stdout
        return peak / 1e3
