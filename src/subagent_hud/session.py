"""The engine: one session's map, kept up to date from its files and carried between runs by the cache."""

from __future__ import annotations

import os

from subagent_hud import clients
from subagent_hud.agents.entry import RUNNING
from subagent_hud.agents.map import MOST_LIVE, AgentMap
from subagent_hud.agents.snapshot import Snapshot
from subagent_hud.storage.tail import OutOfTime, StartOver, Tail

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

    from subagent_hud.agents.entry import Time
    from subagent_hud.agents.map import Tombstones
    from subagent_hud.clients.base import Source
    from subagent_hud.settings.config import Config
    from subagent_hud.storage.cache import Cache

KEEP_ALL = 100_000  # finished agents, for --all and tree


class Session:
    project = ""  # the folder whose names file applies, if a host says so

    def __init__(self, source: Source, config: Config, keep: int, cache: Cache | None = None) -> None:
        self.source, self.config, self.keep, self.cache = source, config, keep, cache
        self.key = f"{source.key} {keep}"
        self.tail = Tail()
        self._start()
        if saved := cache and cache.load(self.key):
            state, notes, self._tombstones_key, self.tail.bad_lines = saved
            self.agents.thaw(state)
            self.reader.notes.update(notes)

    def _start(self) -> None:
        self.agents = self.new_map()
        self.reader = clients.load(self.source.client)(self.source, self.agents, {}, self.tail)
        self._tombstones_key = ""
        self.tail.bad_lines = 0

    def new_map(self) -> AgentMap:
        return AgentMap(self.keep, self._load_tombstones)

    def refresh(self, deadline: float = float("inf")) -> bool:
        """Read what is new. False if the deadline, on time.monotonic(), came first."""
        self.tail.deadline, self.tail.problem = deadline, ""
        for _ in range(3):
            try:
                self.reader.advance()
            except OutOfTime:
                break
            except StartOver:
                self._start()
                self.tail.moved = True
            else:
                return True
        return False

    def read_pipe(self, stream: BinaryIO) -> None:
        for lines in self.tail.split(stream):
            self.reader.read_lines(lines, self.agents.main)
        self.reader.finish_pipe()

    def snapshot(self, now: Time, *, replay: bool = False, calling: bool = False) -> Snapshot:
        """A replay probes no processes and stores no names. `now` is None to replay as of the last record."""
        presence = self.reader.presence(probe=not replay, calling=calling)
        snapshot = Snapshot(self.agents, presence, now, self.source.client, self.source.id or self.reader.logged_id)
        if self.config.names:
            self._name(snapshot, replay=replay)
        return snapshot

    def problems(self) -> list[str]:
        too_many = self.agents.evicted.get(RUNNING) and f"over {MOST_LIVE} live agents: the oldest are only counted"
        return [problem for problem in (self.tail.problem, too_many) if problem]

    def save(self) -> bool:
        """False if there is progress that could not be saved."""
        if not self.tail.moved:
            return True
        if not self.cache:
            return False
        previous = key = self._tombstones_key
        if self.agents.tombstones_changed:
            # A new name each time, so that whichever of two ticks wins, its map and its tombstones agree.
            key = f"{self.key} {os.urandom(6).hex()}"
            if not self.cache.save(key, self.agents.tombstones):
                return False
        if not self.cache.save(self.key, (self.agents.freeze(), self.reader.notes, key, self.tail.bad_lines)):
            return False
        if previous and previous != key:
            self.cache.drop(previous)
        self._tombstones_key, self.agents.tombstones_changed, self.tail.moved = key, False, False
        return True

    def _load_tombstones(self) -> Tombstones:
        if not (self.cache and self._tombstones_key):
            return {}
        tombstones: Tombstones | None = self.cache.load(self._tombstones_key)
        if tombstones is None:
            raise StartOver
        return tombstones

    def _name(self, snapshot: Snapshot, *, replay: bool) -> None:
        unnamed = [agent for agent in snapshot.agents if not agent.name]
        names = {} if replay else {agent.entry.id: agent.entry.themed_name for agent in unnamed}
        if not all(names.get(agent.entry.id) for agent in unnamed):
            from subagent_hud.names.assign import name_agents

            names |= name_agents(snapshot, self.project, store=not replay)
            self.tail.moved = True
        for agent in unnamed:
            agent.themed_name = names[agent.entry.id]
