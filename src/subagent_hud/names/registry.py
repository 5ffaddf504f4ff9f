"""The names in force: the built-in pools, then the user's file, then the project's."""

from __future__ import annotations

import os

from subagent_hud.clients import home
from subagent_hud.names.pools import POOLS
from subagent_hud.storage.cache import Cache
from subagent_hud.storage.files import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subagent_hud.fields import Json

FILE = "named-subagents.json"
ENDINGS = "", "s", "es", "ed", "ing"  # so that `test` also finds `tests` and `testing`


class Registry:
    def __init__(self) -> None:
        self.pools = {pool: names.split() for pool, (_, _, _, names) in POOLS.items()}
        self.own: list[str] = []  # the user's names, which join every built-in pool
        self.by_type = {kind: pool for pool, (_, kinds, _, _) in POOLS.items() for kind in kinds.split()}
        self.by_word = [{word: pool for pool, (_, _, words, _) in POOLS.items() for word in words.split()}]
        self.pinned = ""
        self.problems: list[str] = []

    @property
    def everyone(self) -> list[str]:
        return list(dict.fromkeys([*self.own, *[name for names in self.pools.values() for name in names]]))

    def apply(self, layer: Json) -> None:
        if layer["only"]:
            self.pools, self.own, self.by_type, self.by_word, self.pinned = {}, [], {}, [], ""
        self.own += layer["names"]
        self.by_word.insert(0, {})
        for pool, given in layer["sets"].items():
            self.pools[pool] = ([] if given["replace"] else self.pools.get(pool, [])) + given["names"]
            self.by_type |= dict.fromkeys(given["for"], pool)
            self.by_word[0] |= dict.fromkeys(filter(None, map(_words, given["keywords"])), pool)
        removed = set(layer["remove"])
        for names in (self.own, *self.pools.values()):
            renamed = [layer["rename"].get(name.lower(), name) for name in names]
            names[:] = dict.fromkeys([name for name in renamed if name.lower() not in removed])
        self.pinned = "" if layer["use"] == "auto" else layer["use"] or self.pinned
        self.problems += layer["problems"]

    def pool_for(self, agent_type: str, task: str) -> str:
        if pool := self.pinned or self.by_type.get(agent_type.lower()):
            return pool
        words = f" {_words(task)} "
        for routes in self.by_word:
            present = [word for word in routes if word in words]
            found = [(words.find(f" {word}{ending} "), routes[word]) for word in present for ending in ENDINGS]
            if earliest := min([place for place in found if place[0] >= 0], default=None):
                return earliest[1]
        return "default"

    def draw(self, seed: str, agent_type: str, task: str, taken: set[str]) -> str:
        """A name that is not among `taken`, which is in lower case. The same arguments give the same name."""
        lot, pool = int.from_bytes(digest(seed)), self.pool_for(agent_type, task)
        own = self.own if pool in POOLS else []
        themed = [own, self.pools.get(pool, [])] if lot & 1 else [self.pools.get(pool, []), own]
        for names in (*themed, self.pools.get("default", []), everyone := self.everyone):
            if free := [name for name in names if name.lower() not in taken]:
                return free[(lot >> 1) % len(free)]
        names = themed[0] or themed[1] or everyone or ["Agent"]
        base, number = names[(lot >> 1) % len(names)][:58], 2
        while f"{base}-{number}".lower() in taken:
            number += 1
        return f"{base}-{number}"


def _words(text: str) -> str:
    return " ".join("".join([c if c.isalnum() else " " for c in text.lower()]).split())


def names_files(project: str) -> tuple[str, str]:
    return os.path.join(home("claude"), FILE), os.path.join(project, ".claude", FILE)


def load_registry(project: str) -> Registry:
    registry, cache = Registry(), Cache()
    for path in dict.fromkeys(names_files(project)):
        if os.path.exists(path):
            registry.apply(cache.derived(path, _read_layer))
    if registry.pinned and registry.pinned not in registry.pools:
        registry.problems.append(f"use: there is no pool called {registry.pinned[:40]!r}")
        registry.pinned = ""
    return registry


def _read_layer(path: str) -> Json:
    from subagent_hud.names.file import read_layer

    return read_layer(path)
