"""The settings and their defaults."""

from __future__ import annotations

import os

from subagent_hud.storage.files import own_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from subagent_hud.fields import Json
    from subagent_hud.storage.cache import Cache

DEFAULT_COLORS = {
    "accent": "cyan", "running": "cyan", "waiting": "magenta", "idle": "blue",
    "completed": "green", "failed": "red", "stopped": "yellow", "warning": "yellow",
}  # fmt: skip


class Config:
    """Each is explained in `schema`."""

    segments: tuple[str, ...] = (
        "model", "mode", "folder", "branch", "persona", "context", "limits", "cost",
        "todos", "goal", "shells", "agents",
    )  # fmt: skip
    columns: tuple[str, ...] = ("label", "model", "task", "activity", "tools", "tokens", "clock")
    agents: Literal["rows", "counter", "off"] = "rows"
    rows = 5
    main_row = False
    finished_kept = 10
    finished_shown = 2
    fold_after = 30
    silence = 300
    glyphs: Literal["unicode", "ascii"] = "unicode"
    motion = True
    names = False
    colors = DEFAULT_COLORS

    problems: tuple[str, ...] = ()  # not a setting: what was wrong with the file


def config_path() -> str:
    return os.path.join(own_folder("CONFIG"), "config.toml")


def load_config(cache: Cache | None = None) -> Config:
    config, path = Config(), config_path()
    if os.path.exists(path):
        vars(config).update(cache.derived(path, _read) if cache else _read(path))
    return config


def _read(path: str) -> Json:
    from subagent_hud.settings.schema import read_settings

    return read_settings(path)
