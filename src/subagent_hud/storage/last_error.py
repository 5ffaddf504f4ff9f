"""The last error that a tick swallowed, kept for `doctor`."""

import os
import time
import traceback

from subagent_hud.fields import iso
from subagent_hud.storage.files import own_folder, read_bytes, write_atomically


def _path() -> str:
    return os.path.join(own_folder("STATE"), "last-error.txt")


def record_error(error: Exception) -> None:
    try:
        os.makedirs(own_folder("STATE"), 0o700, exist_ok=True)
        report = f"{iso(time.time())}\n{''.join(traceback.format_exception(error))}"
        write_atomically(_path(), report.encode(errors="replace"))
    except OSError:
        pass


def last_error() -> tuple[str, str]:
    """Where it is kept, and the report: its time, then the traceback."""
    return _path(), read_bytes(_path()).decode(errors="replace")
