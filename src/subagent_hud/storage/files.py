"""Where things are kept, and reading and writing whole files."""

from __future__ import annotations

import os
import stat
import sys
from _imp import source_hash
from io import BufferedReader, FileIO

from subagent_hud.fields import parse_object

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

    from subagent_hud.fields import Json

LARGEST_DOCUMENT = 16 << 20
LONGEST_NAME = 200
READ = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
PLATFORM_FOLDERS = {  # Linux, macOS, Windows
    "CONFIG": ("~/.config", "~/Library/Application Support", "APPDATA"),
    "STATE": ("~/.local/state", "~/Library/Application Support", "LOCALAPPDATA"),
    "CACHE": ("~/.cache", "~/Library/Caches", "LOCALAPPDATA"),
}


def own_folder(purpose: str) -> str:
    """Our CONFIG, STATE or CACHE folder."""
    base = os.environ.get(f"XDG_{purpose}_HOME", "")
    if os.path.isabs(base):  # a relative one would point into whichever repository we run in
        return os.path.join(base, "subagent-hud")
    linux, mac, windows = PLATFORM_FOLDERS[purpose]
    if sys.platform == "win32":
        return os.path.join(os.environ.get(windows) or os.path.expanduser("~"), "subagent-hud", purpose.lower())
    return os.path.join(os.path.expanduser(mac if sys.platform == "darwin" else linux), "subagent-hud")


def is_plain_name(name: str) -> bool:
    """Whether an id from a log can be part of a path without leading elsewhere."""
    return 0 < len(name) < LONGEST_NAME and name[0] != "." and name.isprintable() and not set(name) & {"/", "\\", ":"}


def digest(data: bytes | str) -> bytes:
    """Eight bytes of SipHash, as for .pyc files. It is built in, while zlib and hashlib take time to load.

    Another Python may hash differently, so it must not name or check anything but the cache.
    """
    return source_hash(0, data if isinstance(data, bytes) else data.encode(errors="replace"))


def lasting_name(key: str) -> str:
    """For a file that has to be found again after any upgrade."""
    if len(key) < LONGEST_NAME and key.isascii() and key.replace("-", "").replace("_", "").isalnum():
        return key
    from hashlib import sha256

    return sha256(key.encode(errors="replace")).hexdigest()[:16]


def open_regular(path: str) -> BinaryIO:
    """Open a file to read. A FIFO or device raises OSError instead of blocking."""
    return BufferedReader(FileIO(_open_regular(path)[0]), 8192)


def _open_regular(path: str) -> tuple[int, int]:
    descriptor = os.open(path, READ)
    status = os.fstat(descriptor)
    if not stat.S_ISREG(status.st_mode):
        os.close(descriptor)
        raise OSError(0, "Not a regular file", path)
    return descriptor, status.st_size


def read_bytes(path: str, limit: int = LARGEST_DOCUMENT) -> bytes:
    """The first `limit` bytes of a file, or none if it cannot be read."""
    try:
        descriptor, size = _open_regular(path)
        with FileIO(descriptor) as file:
            return file.read(min(limit, size or 1 << 16))  # files in /proc claim no size
    except (OSError, ValueError):
        return b""


def read_json(path: str) -> Json:
    """The object in a file, or an empty one."""
    return parse_object(read_bytes(path))


def list_folder(path: str) -> list[str]:
    try:
        return os.listdir(path)
    except (OSError, ValueError):
        return []


def dated_entries(root: str, most: int | None = None) -> list[str]:
    """What lies in YYYY/MM/DD folders, the latest first."""
    paths = [root]
    for _ in range(3):
        paths = [f"{path}/{name}" for path in paths for name in sorted(list_folder(path), reverse=True)]
    found: list[str] = []
    for day in paths:
        found += [f"{day}/{name}" for name in sorted(list_folder(day), reverse=True)]
        if most and len(found) >= most:
            break
    return found


def wal_of(database: str) -> str:
    """SQLite keeps it beside a link's target."""
    return (os.path.realpath(database) if os.path.islink(database) else database) + "-wal"


def modified_at(path: str) -> float:
    """Zero if there is no such file."""
    try:
        return os.stat(path).st_mtime
    except (OSError, ValueError):
        return 0


def write_atomically(path: str, data: bytes, mode: int = 0o600) -> None:
    """Readers see the old content or the new, also after a power cut."""
    temporary = write_beside(path, data, durable=True)
    try:
        os.chmod(temporary, mode)
        os.replace(temporary, path)
    except OSError:
        remove(temporary)
        raise


def write_beside(path: str, data: bytes, *, durable: bool = False) -> str:
    """Into a new, private file, whose path it returns."""
    temporary = f"{path}.{os.urandom(6).hex()}.tmp"
    try:
        with FileIO(os.open(temporary, CREATE, 0o600), "w") as file:
            while data:
                data = data[file.write(data) :]
            if durable:
                os.fsync(file.fileno())
    except OSError:
        remove(temporary)
        raise
    return temporary


def remove(path: str) -> None:
    try:
        os.unlink(path)
    except OSError:
        pass
