"""The entry point. It picks the command, importing only what that command needs."""

import gc
import os
import sys

COMMANDS = "tree", "watch", "demo", "install", "uninstall", "doctor", "config", "names"


def main() -> None:
    arguments = sys.argv[1:]
    if (arguments and arguments[0] in COMMANDS) or not {"-h", "--help", "--version"}.isdisjoint(arguments):
        from subagent_hud.commands import run

        sys.exit(run(arguments))

    gc.disable()  # the process ends before a collection could pay off
    if arguments == ["name-agent"]:
        from subagent_hud.names.hook import run_hook

        os._exit(run_hook())

    from subagent_hud.once import run_once

    os._exit(run_once(arguments))  # output is flushed, and tearing the interpreter down would add a tenth
