"""Reading a client's SQLite database while the client writes to it."""

from __future__ import annotations

import os

from subagent_hud.storage.files import read_bytes, wal_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Iterator
    from typing import Any
else:
    import _sqlite3 as sqlite3  # the package adds only adapters, and milliseconds

BUSY_FOR = 0.1  # seconds to wait for a writer


class Database:
    """One consistent, read-only view. Every fault is an OSError."""

    def __init__(self, path: str) -> None:
        self.path = path

    def __enter__(self) -> Database:
        header = read_bytes(self.path, 20)
        if not header.startswith(b"SQLite format 3"):
            raise OSError(0, "Not a readable SQLite database", self.path)
        # Opening a WAL database that nobody has open would create files beside it.
        at_rest = header[18:19] == b"\2" and not os.path.exists(wal_of(self.path))
        path = os.path.abspath(self.path).replace(os.sep, "/").lstrip("/")
        uri = "file:///" + path.replace("%", "%25").replace("?", "%3f").replace("#", "%23")
        try:
            self.connection = sqlite3.connect(f"{uri}?mode=ro{'&immutable=1' * at_rest}", timeout=BUSY_FOR, uri=True)
            self.connection.text_factory = lambda data: data.decode(errors="replace")
            self.connection.execute("BEGIN")
        except sqlite3.Error as error:
            raise OSError(0, str(error), self.path) from None
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()

    def rows(self, query: str, *parameters: object) -> Iterator[Any]:
        try:
            cursor = self.connection.execute(query, parameters)
            while row := cursor.fetchone():
                yield row
        except (sqlite3.Error, UnicodeError) as error:
            raise OSError(0, str(error), self.path) from None
