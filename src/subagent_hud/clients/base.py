"""The protocol between a client's reader and everything else."""

from __future__ import annotations

import os

from subagent_hud import HudError
from subagent_hud.agents.snapshot import Presence
from subagent_hud.fields import number, obj, text
from subagent_hud.storage.tail import OutOfTime

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from subagent_hud.agents.entry import AgentEntry, Time
    from subagent_hud.agents.map import AgentMap
    from subagent_hud.fields import Json
    from subagent_hud.storage.tail import Tail

MOST_PEEKED = 500  # of the newest sessions, where only opening one tells which folder it works in
TRIM_ABOVE = 1200  # entries; a long first read is trimmed on the way, to bound its memory


class Source:
    """Where one session is. `path` is empty for piped records."""

    def __init__(self, client: str, path: str = "", id: str = "", modified_at: float = 0) -> None:
        self.client, self.path, self.id = client, path, id
        self.modified_at = modified_at  # only orders sessions; it says nothing about agents

    @property
    def key(self) -> str:
        return f"{self.client} {self.id} {self.path}"


class Host:
    """What the program that runs us as its status line tells us, and what it allows."""

    source: Source | None = None
    model = folder = project = branch = persona = mode = ""
    context: float | None = None  # percent used
    cost: float | None = None
    limits: tuple[tuple[str, float, float | None], ...] = ()  # window, percent used, time of reset
    width: int | None = None
    rows: int | None = None  # for agents
    one_line = False
    patience = 1.0  # seconds until it gives up on a tick


class Client:
    """Reads one session into an AgentMap. A subclass holds only what is particular to its client."""

    name = ""
    title = ""
    color = ""  # of its badge
    skip: tuple[bytes, ...] = ()  # heads of lines that never matter

    # Finding sessions.

    @classmethod
    def locate(cls, path: str, session_id: str | None) -> Source:
        """The session at a path that the user gave."""
        raise NotImplementedError

    @classmethod
    def sessions(cls, folder: str | None, since: float = 0) -> Iterator[Source]:
        """The sessions of one working folder, or of all, that are open or were written to since then."""
        raise NotImplementedError

    @classmethod
    def is_child(cls, source: Source) -> bool:
        """Whether one of `sessions` is another's agent, or too new to tell. Asked apart, since it takes reading."""
        return False

    @classmethod
    def read_payload(cls, payload: Json) -> Host:
        """Most clients' payloads share these keys."""
        host, model = Host(), payload.get("model")
        host.model = text(model) or text(obj(model).get("display_name")) or text(obj(model).get("id"))
        host.folder = text(obj(payload.get("workspace")).get("current_dir")) or text(payload.get("cwd"))
        host.project = text(obj(payload.get("workspace")).get("project_dir")) or host.folder
        host.context = number(obj(payload.get("context_window")).get("used_percentage"))
        host.cost = number(obj(payload.get("cost")).get("total_cost_usd"))
        host.width = terminal_size("COLUMNS")
        return host

    # Reading one.

    def __init__(self, source: Source, agents: AgentMap, notes: Json, tail: Tail) -> None:
        self.source, self.agents, self.tail = source, agents, tail
        self.notes = notes  # the reader's own state, cached with the map: built-in types only

    @property
    def logged_id(self) -> str:
        """The session's id as its records give it, for when there is no path to tell."""
        return text(self.notes.get("session"))

    def read(self, record: Json, owner: AgentEntry) -> None:
        """Apply one record from the log of `owner`."""
        raise NotImplementedError

    def log_of(self, entry: AgentEntry) -> str | None:
        """The path of an agent's own log."""
        return self.source.path if entry is self.agents.main else None

    def discover(self) -> None:
        """Read whatever is not one agent's log: folders, state files, databases."""

    def follow(self, entry: AgentEntry) -> None:
        """Read what is new about one agent."""
        if path := self.log_of(entry):
            for lines in self.tail.batches(path, entry.notes):
                self.read_lines(lines, entry)

    def last_look(self, entry: AgentEntry) -> None:
        """Before an entry is evicted: read at least what its log says about other agents."""
        self.follow(entry)

    def conclude(self) -> None:
        """Work out whatever needs all the logs to have been read."""

    def presence(self, *, probe: bool, calling: bool) -> Presence:
        """`probe` allows looking at processes. `calling` means that the client is running this tick."""
        return Presence(calling)

    def folders(self) -> list[str]:
        """Where a change means that there is something to read."""
        logs = [self.log_of(entry) for entry in (self.agents.main, *self.agents.entries.values()) if not entry.finished]
        return [os.path.dirname(path) for path in (self.source.path, *logs) if path]

    def unlaunched(self) -> list[str]:
        """Agents' files that no launch accounts for."""
        return []

    @classmethod
    def moved(cls, source: Source) -> Source:
        """Where a session is now, if its client moves sessions."""
        return source

    # What every reader shares.

    def prompt(self, owner: AgentEntry, at: Time, content: object, *, typed: bool = True) -> None:
        """A turn begins. One that the user typed also lets finished rows fold."""
        owner.prompt(at, content)
        if typed and owner is self.agents.main:
            self.agents.prompted_at = at

    def read_lines(self, lines: list[bytes], owner: AgentEntry) -> None:
        for record in self.tail.parse(lines, self.skip):
            self.read(record, owner)
        self.trim_if_crowded(owner)

    def finish_pipe(self) -> None:
        """Piped records have ended. There are no other files to read."""
        self.conclude()
        self.trim()

    def advance(self) -> None:
        """Bring the map up to date. Raises OutOfTime, after which it can be called again, or StartOver."""
        entries = self.agents.entries
        try:
            self.follow(self.agents.main)
        except OSError as error:
            raise HudError(f"cannot read {error.filename or self.source.path}: {error.strerror}") from None
        self.discover()
        followed: set[str] = set()
        while True:
            self.trim()
            fresh = [entry for id, entry in entries.items() if entry.spawned and id not in followed]
            if not fresh:
                break
            for entry in fresh:
                followed.add(entry.id)
                self._read_agent(entry, leaving=False)
        self.conclude()

    def trim(self) -> None:
        """Evict what is beyond the bound. A last look can revive an entry or find more, hence the loop."""
        looked: set[str] = set()
        while surplus := self.agents.surplus():
            fresh = [entry for entry in surplus if entry.spawned and entry.id not in looked]
            if not fresh or not self.source.path:
                self.agents.evict(surplus)
                self.tail.moved = True
                return
            try:
                for entry in fresh:
                    self._read_agent(entry, leaving=True)
                    looked.add(entry.id)
            except OutOfTime:
                self.agents.evict([entry for entry in self.agents.surplus() if entry.id in looked])
                raise

    def trim_if_crowded(self, owner: AgentEntry) -> None:
        if owner is self.agents.main and len(self.agents.entries) > TRIM_ABOVE + self.agents.keep:
            try:
                self.trim()
            except OutOfTime:
                pass  # the main log's own bookmark has to move first; then the deadline stops that too

    def _read_agent(self, entry: AgentEntry, *, leaving: bool) -> None:
        if self.agents.entries.get(entry.id) is entry:  # it may have been merged into another meanwhile
            try:
                self.last_look(entry) if leaving else self.follow(entry)
            except OSError as error:
                self.tail.problem = f"cannot read {error.filename}: {error.strerror}"


def forget_oldest(items: dict[Any, Any], most: int) -> None:
    while len(items) > most:
        del items[next(iter(items))]


def terminal_size(variable: str) -> int | None:
    value = os.environ.get(variable, "")
    return int(value) or None if value.isdecimal() and len(value) < 6 else None
