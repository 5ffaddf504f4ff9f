"""Every command but the default one, and the help."""

import argparse
import io
import os
import sys
from importlib import import_module
from typing import NoReturn

from subagent_hud import HudError, __version__
from subagent_hud.clients import HOMES
from subagent_hud.options import FLAGS, Options
from subagent_hud.streams import complain

VIEWS = {
    "tree": "print one report: every agent, a timeline and a receipt",
    "watch": "show that report live and full-screen",
    "demo": "play a scripted session; needs no client",
}
DESCRIPTION = """Show what a coding agent's subagents are doing.

With no command, print the status line once: for a client's payload or a transcript on stdin,
for PATH (a transcript, session folder or database), or for this folder's newest session."""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise HudError(f"{message}; see --help")


def run(arguments: list[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    command, rest = arguments[0], arguments[1:]
    try:
        if command in VIEWS and {"-h", "--help"}.isdisjoint(rest):
            options = Options(rest, command)
            if options.error:
                raise HudError(options.error)
            status = import_module(f"subagent_hud.views.{command}").run(options)
        else:
            parsed = _parser().parse_args(arguments)
            module, _, function = parsed.handler.partition(":")
            status = getattr(import_module(f"subagent_hud.{module}"), function)(parsed)
        sys.stdout.flush()
    except HudError as error:
        return complain(error)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # so that the flush at exit does not fail again
        return 0
    except OSError as error:
        return complain(f"{error.filename}: {error.strerror}" if error.filename else error)
    except KeyboardInterrupt:
        return 130
    return int(status or 0)


def _parser() -> Parser:
    from subagent_hud.setup.slots import SLOTS

    parser = Parser(
        prog="subagent-hud",
        usage="%(prog)s [PATH] [flags]\n       %(prog)s COMMAND ...",
        description=DESCRIPTION,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=__version__)
    _describe_flags(parser, "")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", prog="subagent-hud", required=True)

    def add(name: str, summary: str, handler: str = "") -> Parser:
        command = commands.add_parser(name, help=summary, description=summary)
        command.set_defaults(handler=handler)
        return command

    for name, summary in VIEWS.items():
        view = add(name, summary)
        if name != "demo":
            view.add_argument("path", nargs="?", metavar="PATH", help="default: this folder's newest session")
        _describe_flags(view, name)

    install = add("install", "become a client's status line, keeping the one that is there", "setup.install:install")
    uninstall = add("uninstall", "put back what was there before", "setup.install:uninstall")
    for command in (install, uninstall):
        command.add_argument("--client", choices=SLOTS, default="claude")
        command.add_argument("--scope", choices=("user", "local"), default="user", help="local: this project only")
        command.add_argument("--dry-run", action="store_true", help="show the diff and change nothing")
    install.add_argument("--replace", action="store_true", help="do not draw the status line that is there")
    install.add_argument("--name-agents", action="store_true", help="show themed names in Claude Code's panel too")

    add("doctor", "find out why you see nothing", "setup.doctor:run").add_argument("--client", choices=HOMES)
    config = add("config", "show the settings, start a file, or print JSON Schema", "settings.command:run")
    config.add_argument("action", nargs="?", choices=("init", "schema"))
    config.add_argument("which", nargs="?", choices=("config", "output"), help="print just this schema")
    _add_names_actions(add("names", "give agents themed names, and edit the names", "names.command:run"))
    return parser


def _describe_flags(parser: Parser, command: str) -> None:
    """For the help only: `Options` parses these."""
    for flag, (takes, only_for, summary) in FLAGS.items():
        if only_for in (None, command):
            if takes:
                parser.add_argument(flag, metavar=takes, help=summary)
            else:
                parser.add_argument(flag, action="store_true", help=summary)


def _add_names_actions(names: Parser) -> None:
    actions = names.add_subparsers(dest="action", metavar="ACTION")
    actions.add_parser("on", help="name each unnamed agent")
    actions.add_parser("off", help="stop naming agents")

    def edit(name: str, summary: str) -> Parser:
        action = actions.add_parser(name, help=summary, description=summary)
        action.add_argument("--project", action="store_true", help="edit this project's file instead of yours")
        return action

    edit("add", "add names to every built-in pool").add_argument("names", nargs="+", metavar="NAME")
    edit("remove", "never use these names").add_argument("names", nargs="+", metavar="NAME")
    edit("rename", "use NEW wherever OLD would be").add_argument("names", nargs=2, metavar="NAME", help="OLD NEW")
    new_set = edit("set", "make a pool, or add to a built-in one")
    new_set.add_argument("pool")
    new_set.add_argument("names", nargs="+", metavar="NAME")
    new_set.add_argument("--for", dest="types", nargs="+", metavar="TYPE", help="agent types that draw from it")
    new_set.add_argument("--keywords", nargs="+", metavar="WORD", help="words in a task that pick it")
    new_set.add_argument("--replace", action="store_true", help="drop the built-in pool's own names")
    edit("unset", "delete a set").add_argument("pool")
    edit("use", "draw every name from one pool, or `auto`").add_argument("pool")
    edit("only", "ignore earlier layers").add_argument("state", nargs="?", choices=("on", "off"), default="on")
    edit("import", "merge a names file, a JSON list, or one name per line").add_argument("file")
    edit("reset", "start again, keeping a backup")
