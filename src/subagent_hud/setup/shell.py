"""The shell that a host runs its status line in, and the command that starts us there."""

import os
import shlex
import shutil
import sys

# -I keeps the working directory and PYTHONPATH out of imports. -c is quicker than -m or a console script.
ENTRY = '-I -c "from subagent_hud.cli import main; main()"'


def shell_call(command: str) -> list[str]:
    if sys.platform != "win32":
        return ["/bin/sh", "-c", command]
    bash = _git_bash()
    return [bash, "-c", command] if bash else ["powershell", "-NoProfile", "-Command", command]


def own_command(*arguments: str) -> str:
    """The interpreter's path is not resolved: it must stay that of the environment, which an upgrade keeps."""
    python = quote(os.path.abspath(sys.executable))
    call = "& " if python.startswith("'") and _is_powershell() else ""
    return " ".join([f"{call}{python} {ENTRY}", *arguments])


def quote(path: str) -> str:
    if sys.platform == "win32":
        path = path.replace("\\", "/")
    quoted = shlex.quote(path)
    return "'" + path.replace("'", "''") + "'" if quoted != path and _is_powershell() else quoted


def runs_us(command: str) -> bool:
    """Whether a command starts this program, however it came to be written."""
    names = [word.strip("'\";").replace("\\", "/").rpartition("/")[2] for word in command.split()]
    return not {"subagent-hud", "subagent-hud.exe", "subagent_hud", "subagent_hud.cli"}.isdisjoint(names)


def _is_powershell() -> bool:
    return sys.platform == "win32" and not _git_bash()


def _git_bash() -> str | None:
    """Claude Code prefers it to PowerShell. The `bash` on PATH may be WSL's."""
    git = shutil.which("git")
    beside_git = git and os.path.join(os.path.dirname(os.path.dirname(git)), "bin", "bash.exe")
    bash = os.environ.get("CLAUDE_CODE_GIT_BASH_PATH") or beside_git
    return bash if bash and os.path.isfile(bash) else None
