"""The disposable cache: private, atomic, checksummed, versioned and pruned. Losing it costs only time."""

from __future__ import annotations

import marshal
import os
import sys
import time

import subagent_hud
from subagent_hud.storage.files import (
    digest,
    list_folder,
    modified_at,
    own_folder,
    read_bytes,
    remove,
    write_beside,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

LARGEST, LARGEST_SOURCE = 1 << 30, 1 << 20
ASIDE = ".old"  # where the last content waits, whole, while the new takes its place
KEEP_FOR = 7 * 86400


class Cache:
    def __init__(self) -> None:
        self.folder = own_folder("CACHE")
        # The file's time tells apart two installs from git that carry the same version.
        self.version = f"{subagent_hud.__version__} {modified_at(subagent_hud.__file__)} {sys.hexversion} "

    def load(self, key: str) -> Any:
        """What was saved under this key by this install, or None."""
        if not self.is_private():
            return None
        path = self._path(key)
        stored = read_bytes(path, LARGEST) or read_bytes(path + ASIDE, LARGEST) or read_bytes(path, LARGEST)
        checksum, data = stored[:8], stored[8:]
        return marshal.loads(data) if checksum == self._checksum(key, data) else None

    def save(self, key: str, value: Any) -> bool:
        path, data = self._path(key), marshal.dumps(value)
        try:
            if is_new := not os.path.exists(path):
                os.makedirs(self.folder, 0o700, exist_ok=True)
            if not self.is_private():
                return False
            if is_new:
                self._prune()
            temporary = write_beside(path, self._checksum(key, data) + data)
        except OSError:
            return False
        # Renaming over a file makes ext4 write to the disk at once. This way a tick's file never gets that far.
        _rename(path, path + ASIDE)
        if not _rename(temporary, path):
            remove(temporary)
            return False
        remove(path + ASIDE)
        return True

    def derived(self, path: str, derive: Callable[[str], Any]) -> Any:
        """What `derive` makes of a file, which is called only when the file has changed."""
        key, data = f"derived {path}", read_bytes(path, LARGEST_SOURCE)
        content = digest(data) if data else (os.path.isfile(path), os.access(path, os.R_OK))  # empty, or unreadable?
        known, value = self.load(key) or (None, None)
        if known != content:
            self.save(key, (content, value := derive(path)))
        return value

    def drop(self, key: str) -> None:
        remove(self._path(key))

    def is_private(self) -> bool:
        """marshal trusts its input, so a folder that someone else can write to is not used."""
        try:
            status = os.stat(self.folder)
        except OSError:
            return False
        return sys.platform == "win32" or (status.st_uid == os.geteuid() and not status.st_mode & 0o022)

    def _path(self, key: str) -> str:
        return f"{self.folder}/{digest(key).hex()}.bin"

    def _checksum(self, key: str, data: bytes) -> bytes:
        return digest(self.version + key + digest(data).hex())

    def _prune(self) -> None:
        """At most once a day."""
        marker, now = f"{self.folder}/pruned", time.time()
        if now - modified_at(marker) > 86400:
            os.replace(write_beside(marker, b""), marker)
            for name in list_folder(self.folder):
                path = f"{self.folder}/{name}"
                if name.endswith((".bin", ".tmp", ASIDE)) and now - modified_at(path) > KEEP_FOR:
                    remove(path)


def _rename(source: str, target: str) -> bool:
    try:
        os.replace(source, target)
    except OSError:
        return False
    return True
