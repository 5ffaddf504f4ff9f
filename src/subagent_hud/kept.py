"""The status line that the user had before ours. It is the one subprocess that a tick may start."""

from __future__ import annotations

import os
import sys
import time

from subagent_hud.fields import number, obj, text
from subagent_hud.storage.files import digest, read_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subagent_hud.storage.cache import Cache
    from subagent_hud.streams import Input

MOST_OUTPUT = 64 << 10
# The watchdog reads a pipe that only the tick holds open, so it fires however the tick dies, SIGKILL included.
WATCHED = '{ read -r _ <"/dev/fd/$2" || kill -s KILL 0; } >/dev/null 2>&1 & exec /bin/sh -c "$1"'


def kept_output(record_path: str, piped: Input, cache: Cache, deadline: float) -> tuple[str, str]:
    """Its output, and any fault. It runs only when its host would have run it: on a change, or on its own timer."""
    kept, payload = obj(read_json(record_path).get("kept")), piped.payload or {}
    if not (command := text(kept.get("command"))):
        return "", f"cannot read your kept status line from {record_path}; run `subagent-hud install --replace`"
    key = f"kept {record_path} {payload.get('session_id') or payload.get('sessionId')}"
    state = digest(repr((command, _without_clocks(payload), os.environ.get("COLUMNS"))))
    known_state, ran_at, output, timed_out = cache.load(key) or (None, 0, "", False)
    now, interval = time.time(), number(kept.get("interval"))
    if state != known_state or (interval and not 0 <= now - ran_at < interval):
        fresh = _run(command, piped.head, deadline - time.monotonic())
        output, timed_out = (output, True) if fresh is None else (fresh, False)
        cache.save(key, (state, now, output, timed_out))
    return output, "your kept status line timed out; raise refreshInterval" if timed_out and not output else ""


def _without_clocks(value: object) -> object:
    if not isinstance(value, dict):
        return value
    return [(key, _without_clocks(value[key])) for key in sorted(value) if "duration" not in key and key != "trigger"]


def _run(command: str, stdin: bytes, timeout: float) -> str | None:
    """None on a timeout. A failure gives no output, as it did in the host."""
    import subprocess

    watched, held = os.pipe()
    if posix := sys.platform != "win32":
        call = ["/bin/sh", "-c", WATCHED, "sh", command, str(watched)]
    else:
        from subagent_hud.setup.shell import shell_call

        call = shell_call(command)
    try:
        process = subprocess.Popen(
            call,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            pass_fds=[watched] if posix else [],
            start_new_session=posix,
        )
        try:
            output, _ = process.communicate(stdin, max(timeout, 0.05))
        except subprocess.TimeoutExpired as late:
            if process.poll() is None:
                process.kill()
                return None
            output = late.output or b""  # it is done, but something that it started still holds its stdout
        os.write(held, b"\n")  # it ended by itself, so whatever it left running is its own business
    except (OSError, ValueError):
        return ""
    finally:
        os.close(held)
        os.close(watched)
    return "" if process.returncode else output[:MOST_OUTPUT].decode(errors="replace").rstrip()
