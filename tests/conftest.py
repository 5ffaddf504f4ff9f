import os

import pytest
from hypothesis import HealthCheck, settings
from support import Log

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")

INHERITED = "CLAUDE", "XDG_", "CODEX_", "COPILOT_", "KIMI_", "GROK_", "OPENCODE_", "TMUX", "PYTHON"
TERMINAL = "NO_COLOR", "FORCE_COLOR", "COLUMNS", "LINES", "COLORTERM"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """The product reads and edits folders in the home, so no test may see the real one."""
    for name in list(os.environ):
        if name.startswith(INHERITED) or name in TERMINAL:
            monkeypatch.delenv(name)
    home = tmp_path / "home"
    (home / "shop").mkdir(parents=True)
    for name in ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(home))
    for name in ("CONFIG", "CACHE", "STATE", "DATA"):
        monkeypatch.setenv(f"XDG_{name}_HOME", str(home / name.lower()))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / ".claude"))
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.chdir(home / "shop")
    return home


@pytest.fixture
def log(home):
    """A Claude Code session of the working folder."""
    return Log(home)
