"""A terminal HUD that shows what a coding agent's subagents are doing."""

__version__ = "0.1.0"


class HudError(Exception):
    """A fault that the user can mend. Its message is one line that names the cause."""
