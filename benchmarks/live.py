"""`watch` in a pseudo-terminal. Processor time and memory come from /proc, so this needs Linux."""

import os
import pty
import select
import statistics
import subprocess
import termios
import time
from pathlib import Path


class Watch:
    def __init__(self, bench, session, *arguments):
        self.master, slave = pty.openpty()
        termios.tcsetwinsize(slave, (40, 140))
        self.started = time.perf_counter()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), slave)
        self.process = subprocess.Popen(
            [*bench.hud, "watch", *arguments], env=bench.env(session.home), cwd=session.project, **streams
        )
        os.close(slave)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.master)

    def read(self, seconds, until=None):
        """When `until` was drawn."""
        deadline, seen = time.perf_counter() + seconds, b""
        while (left := deadline - time.perf_counter()) > 0:
            if select.select([self.master], [], [], left)[0]:
                seen = seen[-200:] + os.read(self.master, 1 << 16)
                if until and until.encode() in seen:
                    return time.perf_counter()
        assert not until, f"{until!r} never appeared"
        return None

    def first_frame_ms(self):
        return (self.read(120, "✦") - self.started) * 1000

    def cpu_percent(self, seconds=10):
        def used():
            return sum(
                int(path.read_text().split()[0]) for path in Path(f"/proc/{self.process.pid}/task").glob("*/schedstat")
            )

        self.read(2.5)
        before = used()
        self.read(seconds)
        return (used() - before) / 1e9 / seconds * 100

    def memory_mb(self):
        return int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6

    def latency_ms(self, session, rounds=15):
        delays = []
        for number in range(rounds):
            self.read(0.21)
            session.clock = time.time()
            session.use(session.running[0], "Read", {"file_path": f"mark{number}.py"}, "", {})
            session.flush()
            written = time.perf_counter()
            delays.append((self.read(60, f"mark{number}.py") - written) * 1000)
        return statistics.median(delays), max(delays)


def figures(bench, session):
    """For a Claude Code session, whose agents it leaves finished."""
    with Watch(bench, session, session.path) as watch:
        yield "First frame", f"{watch.first_frame_ms():.0f} ms"
        yield "Appended record on screen, median and worst", "{:.0f} ms, {:.0f} ms".format(*watch.latency_ms(session))
        yield "Of a core, 8 running and nothing written", f"{watch.cpu_percent():.1f}%"
        before = watch.memory_mb()
        for _ in range(100_000 // (8 * 3 * 20) + 1):
            for _ in range(20):
                session.grow()
            watch.read(0.01)
        watch.latency_ms(session, 1)
        yield "Memory before and after 100,000 records", f"{before:.0f} MB, {watch.memory_mb():.0f} MB"
        for agent in session.running:
            session.finish(agent)
        session.append(session.path, {"type": "system", "subtype": "turn_duration"})
        session.flush()
        watch.read(6)
        yield "Of a core, all finished", f"{watch.cpu_percent():.1f}%"


def among_old_sessions(bench, session, count=5000):
    for number in range(count):
        old = session.home / f".claude/projects/p{number % 50}/{number}.jsonl"
        session.put(old, {"type": "user"})
        os.utime(old, (1e9, 1e9))
    with Watch(bench, session, "--sessions") as watch:
        yield f"`--sessions` among {count:,} old ones: first frame", f"{watch.first_frame_ms():.0f} ms"
        yield "`--sessions`: of a core", f"{watch.cpu_percent():.1f}%"
