"""A lock between processes. The system releases it when its holder dies."""

import os
import sys
import time


class Lock:
    def __init__(self, path: str, patience: float) -> None:
        self.path, self.patience = path, patience

    def __enter__(self) -> None:
        """Raises OSError if it stays taken."""
        self.descriptor = os.open(self.path, os.O_RDWR | os.O_CREAT, 0o600)
        deadline = time.monotonic() + self.patience
        while True:
            try:
                return _take(self.descriptor)
            except OSError:
                if time.monotonic() > deadline:
                    os.close(self.descriptor)
                    raise
                time.sleep(0.002)

    def __exit__(self, *_: object) -> None:
        os.close(self.descriptor)


def _take(descriptor: int) -> None:
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
