"""Keeping one session, or all active ones, up to date for a live view."""

import os
import time

from subagent_hud import HudError, clients
from subagent_hud.agents.entry import ABANDONED_AFTER, COMPLETED, IDLE, WAITING
from subagent_hud.agents.snapshot import BLOCKED, WORKING, Snapshot
from subagent_hud.clients.base import Source
from subagent_hud.clients.finding import all_sessions, newest
from subagent_hud.options import Options
from subagent_hud.render.text import clean
from subagent_hud.session import KEEP_ALL, Session
from subagent_hud.settings.config import Config
from subagent_hud.storage.cache import Cache

KEEP = 500  # finished agents
SLICE = 0.4  # seconds of reading between frames
SEARCH_SHARE = 0.005  # of the time, at most, goes on looking for sessions
POLL, IDLE_POLL = 1, 5  # seconds; clocks move, clients die, and some file systems report no changes
URGENCY = WAITING, BLOCKED, WORKING, IDLE


class Follower:
    """One session, wherever it moves. `snapshot` is None until it has been read."""

    def __init__(self, source: Source | None, options: Options, config: Config, cache: Cache | None = None) -> None:
        self.options, self.config, self.cache = options, config, cache
        self.session: Session | None = None
        self.snapshot: Snapshot | None = None
        self.replay = bool(options.now)
        self.behind = False
        self.problem = ""
        self.notices: list[tuple[str, str]] = []  # status and words, for a view to take
        if source:
            self._open(source)

    def _open(self, source: Source) -> None:
        # With the tick's bound, the tick's cache saves reading a long session again.
        keep = self.config.finished_kept if self.cache else KEEP_ALL if self.options.all else KEEP
        self.session, self.snapshot = Session(source, self.config, keep, self.cache), None

    def update(self, seconds: float = SLICE) -> None:
        if self.session and (source := self.session.reader.moved(self.session.source)) is not self.session.source:
            self._open(source)
        if not (session := self.session):
            return
        before, self.snapshot, self.behind = self.snapshot, None, False
        try:
            self.behind = not session.refresh(time.monotonic() + seconds)
        except HudError as error:
            self.problem = str(error)
            return
        self.problem = next(iter([*session.problems(), *self.config.problems]), "")
        if not self.behind:
            self.snapshot = session.snapshot(self.options.clock(), replay=self.replay)
            self.notices += _notices(before, self.snapshot) if before else []

    def poll_in(self) -> float:
        return IDLE_POLL if self.snapshot and self.snapshot.state in (IDLE, BLOCKED) else POLL

    def folders(self) -> list[str]:
        return self.session.reader.folders() if self.session else []


class Search:
    """Lists sessions now and then, as often as it can afford."""

    def __init__(self, client: str, folder: str | None) -> None:
        self.client, self.folder, self._due = client, folder, 0.0

    def due_in(self) -> float:
        return max(self._due - time.monotonic(), 0)

    def fresh(self) -> list[Source] | None:
        if time.monotonic() < self._due:
            return None
        started = time.thread_time()
        found = all_sessions(self.client, self.folder, 0 if self.folder else time.time() - ABANDONED_AFTER)
        cost = time.thread_time() - started if self._due else 0  # the first one also pays for imports
        self._due = time.monotonic() + min(max(cost / SEARCH_SHARE, POLL), 10)
        return found


class FolderFollower(Follower):
    """This folder's newest session. It moves on when one begins, as after /clear, not whenever another writes."""

    def __init__(self, options: Options, config: Config) -> None:
        super().__init__(None, options, config)
        self._search = Search(options.client, os.getcwd())
        self._search_owed = False
        self._known: set[str] = set()

    def poll_in(self) -> float:
        """A change that came too soon for a search may have been a new session."""
        return min(super().poll_in(), self._search.due_in()) if self._search_owed else super().poll_in()

    def update(self, seconds: float = SLICE) -> None:
        found = self._search.fresh()
        self._search_owed = found is None
        if found is not None:
            vacant = not self.session or (self.snapshot and self.snapshot.gone)
            new = [source for source in found if vacant or source.id not in self._known]
            source = newest(new)
            # Those ahead of it may only be too new to tell, so they are looked at again.
            self._known = {one.id for one in found} - {one.id for one in (new[: new.index(source)] if source else new)}
            if source and not (self.session and source.id == self.session.source.id):
                self._open(source)
        super().update(seconds)


class ActiveSessions:
    """Every session whose client is alive, or that wrote within the hour and whose client is not known to be gone."""

    def __init__(self, options: Options, config: Config) -> None:
        self.options, self.config = options, config
        self._search = Search(options.client, None)
        self._followers: dict[str, Follower | None] = {}
        self.notices: list[tuple[str, str]] = []
        self.behind = False

    def update(self) -> None:
        if (found := self._search.fresh()) is not None:
            known = self._followers
            self._followers = {s.key: known.get(s.key) or self._follow(s) for s in found}
        followers = list(filter(None, self._followers.values()))
        for follower in followers:
            follower.update(SLICE / len(followers))
            folder = os.path.basename(follower.snapshot.folder or "") if follower.snapshot else ""
            self.notices += [(status, f"{clean(folder)}: {words}") for status, words in follower.notices]
            follower.notices.clear()
        self.behind = any(follower.behind for follower in followers)

    def active(self) -> list[Follower]:
        """Those that need the user first."""
        followers = [f for f in self._followers.values() if f and (f.behind or (f.snapshot and not f.snapshot.gone))]
        return sorted(followers, key=_order)

    def poll_in(self) -> float:
        return 2 * POLL  # it shows no seconds

    def folders(self) -> list[str]:
        return [folder for follower in self.active() for folder in follower.folders()]

    def _follow(self, source: Source) -> Follower | None:
        is_child = clients.load(source.client).is_child(source)
        return None if is_child else Follower(source, self.options, self.config, Cache())


def _order(follower: Follower) -> tuple[int, str, str]:
    snapshot = follower.snapshot
    return (URGENCY.index(snapshot.state), snapshot.folder or "", snapshot.id) if snapshot else (len(URGENCY), "", "")


def _notices(before: Snapshot, now: Snapshot) -> list[tuple[str, str]]:
    notices = []
    for agent in now.agents:
        earlier = before.by_id.get(agent.entry.id)
        was_live = earlier.live if earlier else (agent.entry.started_at or 0) > before.now
        if was_live and not agent.live:
            verb = "finished" if agent.status == COMPLETED else "is idle" if agent.status == IDLE else agent.status
            reason = f" ({agent.outcome})" if agent.outcome not in (None, agent.status) else ""
            words = f"{agent.label} {agent.outcome if agent.assumed else verb + reason}"
            notices.append((agent.status, clean(": ".join(filter(None, [words, agent.entry.description])))))
    if now.state == WAITING != before.state:
        notices.append((WAITING, "waiting for you"))
    return notices
