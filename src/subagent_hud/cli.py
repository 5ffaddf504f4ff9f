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
    from subagent_hud.bundle import Bundle

    sys.meta_path.insert(0, bundle := Bundle())
    if arguments == ["name-agent"]:
        from subagent_hud.names.hook import run_hook

        status = run_hook()
    else:
        from subagent_hud.once import run_once

        status = run_once(arguments)
    bundle.save()
    os._exit(status)  # output is flushed, and tearing the interpreter down would add a tenth
