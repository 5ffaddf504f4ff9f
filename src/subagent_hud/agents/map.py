"""The bounded map of one session's agents."""

from __future__ import annotations

import marshal

from subagent_hud.agents.entry import AGENT, FAILED, MAIN, AgentEntry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeAlias

    from subagent_hud.agents.entry import Time

    # By id: an evicted entry, packed, or the id that this one is an alias of.
    Tombstones: TypeAlias = dict[str, bytes | str]

MOST_LIVE = 1000
FAILURES_SPARED = 2  # since the last prompt, which successes must not push out of the map
EARLY = "?"  # prefixes the tombstone of an entry that never spawned


class AgentMap:
    """Holds every live agent, their ancestors, and the `keep` most recently finished.

    The rest are tombstones. Those are loaded only when a record names an id that the map does not hold.
    """

    goal = False
    folder: str | None = None  # where the session works
    prompted_at: Time = None  # the user's last typed prompt
    cut_at: Time = None  # when the client last exited or started again, which ends whatever ran in it
    evicted_until = 0.0  # the latest ending among the evicted

    def __init__(self, keep: int, load_tombstones: Callable[[], Tombstones] = dict) -> None:
        self.keep = keep
        self.main = AgentEntry("")
        self.main.kind = MAIN
        self.entries: dict[str, AgentEntry] = {}
        self.aliases: dict[str, str] = {}
        self.evicted: dict[str, int] = {}  # how many agents, by status
        self.settled_at: dict[str, float] = {}  # by kind: when the client last said that none is pending
        self._load_tombstones = load_tombstones
        self._tombstones: Tombstones | None = None
        self.tombstones_changed = False

    def __getitem__(self, id: str) -> AgentEntry:
        """The entry for an id or alias. An unknown id gets one that stays out of sight until it spawns."""
        key = self.key(id)
        return self.entries.get(key) or self._admit(key)

    def __contains__(self, id: str) -> bool:
        """Whether it has spawned, evicted or not."""
        key = self.key(id)
        return self.entries[key].spawned if key in self.entries else key in self.tombstones

    def key(self, id: str) -> str:
        if id in self.entries:
            return id
        target = self.aliases.get(id) or self.tombstones.get(id)
        return target if isinstance(target, str) else id

    def spawn(self, id: str, at: Time, kind: str = AGENT, parent: AgentEntry | None = None) -> AgentEntry:
        """The only way to create an agent. Spawning it again changes nothing."""
        entry = self[id]
        if at is not None and (not entry.spawned or entry.started_at is None or at < entry.started_at):
            entry.touch(at)
        entry.spawned = True
        if kind != AGENT:
            entry.kind = kind
        if parent and parent is not entry:
            entry.hint(parent_id=parent.id)
        return entry

    def link(self, id: str, alias: str) -> AgentEntry:
        """Two ids name one agent. The first stays its key."""
        entry = self[id]
        other = self.key(alias)
        if other == alias != entry.id:
            if alias in self.entries or alias in self.tombstones or EARLY + alias in self.tombstones:
                entry.absorb(self[alias])
                del self.entries[alias]
                for child in self.entries.values():
                    if child.parent_id == alias:
                        child.parent_id = entry.id
            self.aliases[alias] = entry.id
        return entry

    def settle(self, kind: str, at: Time) -> None:
        self.settled_at[kind] = max(at or 0, self.settled_at.get(kind, 0))

    def cut(self, at: Time) -> None:
        self.cut_at = max(at or 0, self.cut_at or 0) or None

    def first_sight(self, fingerprint: str) -> bool:
        """True once for each fingerprint. They are kept with the tombstones, so a tick rarely loads them."""
        key = "#" + fingerprint
        if key in self.tombstones:
            return False
        self.tombstones[key] = b""
        self.tombstones_changed = True
        return True

    def surplus(self) -> list[AgentEntry]:
        """The entries that are beyond the bound."""
        spawned = [entry for entry in self.entries.values() if entry.spawned]
        live = [entry for entry in spawned if not entry.finished]
        finished = [entry for entry in spawned if entry.finished and entry.kind == AGENT]
        if len(finished) > self.keep:
            finished.reverse()  # without timestamps, the later spawn is the more recent
            finished.sort(key=lambda entry: entry.ended_at or 0, reverse=True)
            unseen = [e for e in finished if e.status == FAILED and (e.ended_at or 0) >= (self.prompted_at or 0)]
            spared = unseen[: min(FAILURES_SPARED, self.keep // 2)]
            finished.sort(key=lambda entry: entry not in spared)
        if len(live) > MOST_LIVE:
            live = sorted(live, key=lambda entry: entry.seen_at or 0)[-MOST_LIVE:]
        kept: set[str] = set()
        pending = live + finished[: self.keep]
        while pending:
            entry = pending.pop()
            kept.add(entry.id)
            for above in (entry.parent_id, entry.workflow_id):
                if above and above not in kept and above in self:
                    pending.append(self[above])
        return [entry for entry in self.entries.values() if entry.id not in kept]

    def evict(self, entries: list[AgentEntry]) -> None:
        for entry in entries:
            self._tally(entry, 1)
            if entry.spawned and entry.kind == AGENT:
                self.evicted_until = max(self.evicted_until, entry.ended_at or 0)
        for entry in entries:
            del self.entries[entry.id]
            self.tombstones[entry.id if entry.spawned else EARLY + entry.id] = marshal.dumps(vars(entry))
        for alias in [alias for alias, key in self.aliases.items() if key not in self.entries]:
            self.tombstones[alias] = self.aliases.pop(alias)
        self.tombstones_changed = True

    @property
    def tombstones(self) -> Tombstones:
        if self._tombstones is None:
            self._tombstones = self._load_tombstones()
        return self._tombstones

    def _admit(self, key: str) -> AgentEntry:
        entry = self.entries[key] = self.new_entry(key)
        packed = self.tombstones.pop(key, None) or self.tombstones.pop(EARLY + key, None)
        if isinstance(packed, bytes):
            vars(entry).update(marshal.loads(packed))
            self._tally(entry, -1)
            self.tombstones_changed = True
        return entry

    def new_entry(self, key: str) -> AgentEntry:
        return AgentEntry(key)

    def _tally(self, entry: AgentEntry, step: int) -> None:
        if entry.spawned and entry.kind == AGENT:
            self.evicted[entry.status] = self.evicted.get(entry.status, 0) + step
            if entry.workflow_id:
                self[entry.workflow_id].evicted_members += step

    def freeze(self) -> dict[str, Any]:
        """Everything but the tombstones, as built-in types."""
        state = {name: value for name, value in vars(self).items() if "tombstones" not in name}
        return state | {"main": vars(self.main), "entries": [vars(entry) for entry in self.entries.values()]}

    def thaw(self, state: dict[str, Any]) -> None:
        self.main.__dict__ = state.pop("main")
        for fields in state.pop("entries"):
            entry = self.entries[fields["id"]] = object.__new__(AgentEntry)
            entry.__dict__ = fields
        vars(self).update(state)
