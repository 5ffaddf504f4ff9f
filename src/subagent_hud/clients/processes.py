"""Whether a client's process lives, for clients that record a pid without saying on which machine."""

from __future__ import annotations

import os
import sys
import time

from subagent_hud.clients import home
from subagent_hud.storage.tail import stamp_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subagent_hud.agents.entry import Time
    from subagent_hud.clients.base import Client


def ran_here(reader: Client, started_at: Time) -> bool:
    """The session is in this machine's own client folder, works in a folder that is here, and began since boot."""
    in_own_home = reader.source.path.startswith(home(reader.name) + os.sep)
    booted_at = time.time() - time.monotonic()
    return in_own_home and os.path.isdir(reader.agents.folder or "") and (started_at or 0) > booted_at


def pid_alive(reader: Client, pid: int, started_at: Time) -> bool | None:
    """None if it cannot be told."""
    if sys.platform == "win32" or not 0 < pid < 1 << 31 or not ran_here(reader, started_at):
        return None  # on Windows, os.kill would end the process
    try:
        os.kill(pid, 0)
    except OSError:  # also another user's, which is a reused pid
        return False
    return True


def any_locked(paths: list[str]) -> bool | None:
    """From the kernel's table, since trying a lock could make the client miss it. None except on Linux."""
    try:
        with open("/proc/locks", "rb") as file:
            table = file.read()
    except OSError:
        return None
    return any(b":%d " % stamp[0] in table for stamp in map(stamp_of, paths) if stamp)
