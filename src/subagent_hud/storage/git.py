"""The current branch, from `HEAD`. Running git would take locks and could run the repository's own commands."""

import os

from subagent_hud.storage.files import read_bytes


def read_branch(folder: str) -> str:
    while os.path.isabs(folder):
        git = os.path.join(folder, ".git")
        if os.path.exists(git):
            if not os.path.isdir(git):  # a worktree or submodule names the real folder
                git = os.path.join(folder, _line(git).removeprefix("gitdir: "))
            head = _line(os.path.join(git, "HEAD"))
            if head.startswith("ref: "):
                return head.removeprefix("ref: ").removeprefix("refs/heads/").removeprefix(".invalid")  # reftable
            return head[:7] if len(head) in (40, 64) and head.isalnum() else ""
        folder, below = os.path.split(folder.rstrip("/"))
        if not below:
            break
    return ""


def _line(path: str) -> str:
    return read_bytes(path, 4096).decode(errors="replace").strip()
