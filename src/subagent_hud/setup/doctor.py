"""`doctor`: why do I see nothing?"""

import json
import os
import subprocess
import time
from argparse import Namespace
from collections.abc import Iterator
from typing import NamedTuple

from rich.console import Console
from rich.table import Table
from rich.text import Text

from subagent_hud import HudError, clients
from subagent_hud.clients.finding import all_sessions, newest
from subagent_hud.fields import Json, number, obj, text
from subagent_hud.names.registry import load_registry
from subagent_hud.render.text import clean, plural
from subagent_hud.session import KEEP_ALL, Session
from subagent_hud.settings.config import Config, config_path, load_config
from subagent_hud.settings.documents import open_document
from subagent_hud.setup.shell import runs_us, shell_call
from subagent_hud.setup.slots import SLOTS, read_record, scopes
from subagent_hud.storage.cache import Cache
from subagent_hud.storage.last_error import last_error

OK, NOTE, FAIL = ("✓", "green"), ("!", "yellow"), ("✗", "red")
LONGEST_RUN = 10  # seconds
NOT_SET = "no status line is set"


class Finding(NamedTuple):
    level: tuple[str, str]
    topic: str
    detail: str
    fix: str = ""


def run(arguments: Namespace) -> int:
    findings = [*_hosts(arguments.client), *_own_files(), *_newest_session(arguments.client or ""), *_swallowed()]
    console = Console(highlight=False)
    table = Table.grid(padding=(0, 1))
    for overflow in ("crop", "crop", "fold"):
        table.add_column(overflow=overflow, no_wrap=overflow == "crop")
    for level, topic, detail, fix in findings:
        words = Text.assemble(clean(detail), (f"\nFix: {clean(fix)}" if fix else "", "cyan"))
        if console.is_terminal:
            table.add_row(Text(*level), Text(topic, "bold"), words)
        else:  # unwrapped, so that paths can be searched and pasted
            print(f"{level[0]} {topic}: {words.plain}".replace("\n", "\n  "))
    console.print(table)
    return int(any(finding.level == FAIL for finding in findings))


def _hosts(only: str | None) -> Iterator[Finding]:
    present = [name for name in clients.HOMES if name == only or (not only and clients.is_installed(name))]
    by_host = {name: list(_host(name)) for name in present or ["claude"] if name in SLOTS}
    in_use = any(finding.topic == "command" for findings in by_host.values() for finding in findings)
    for findings in by_host.values():
        for finding in findings:  # a second client that was never set up is not a fault
            unused = in_use and finding.detail.startswith(NOT_SET)
            yield finding._replace(level=NOTE) if unused else finding
    for name in present:
        if name not in SLOTS:
            yield Finding(OK, clients.load(name).title, "has no status line; use `subagent-hud watch` or --tmux")


def _host(client: str) -> Iterator[Finding]:
    slot, title, files = SLOTS[client], clients.load(client).title, scopes(client)
    install = "subagent-hud install" + ("" if client == "claude" else f" --client {client}")
    documents = {}
    for scope, path in files.items():
        try:
            documents[scope] = open_document(path)
        except (HudError, OSError) as error:
            yield Finding(FAIL, title, str(error).removesuffix(" Nothing was changed."), "mend that file")
    switches = [document for document in documents.values() if document.get(("disableAllHooks",)) is not None]
    if switches and switches[0].get(("disableAllHooks",)) is True:
        detail = f"disableAllHooks in {switches[0].path} turns the status line off too"
        yield Finding(FAIL, title, detail, "remove it, or set it to false")

    scope = next((scope for scope, document in documents.items() if document.get(slot.keys)), "")
    if not scope:
        yield Finding(FAIL, title, f"{NOT_SET} in {files['user']}", f"run `{install}`")
        return
    path, setting = files[scope], obj(documents[scope].get(slot.keys))
    command, install = text(setting.get("command")), install + ("" if scope == "user" else " --scope local")
    if not runs_us(command):
        yield Finding(FAIL, title, f"{path} wins, and runs something else: {command}", f"run `{install}`")
        return
    yield Finding(OK, title, f"{path} wins")
    interval = number(setting.get(slot.interval_key or ""))
    if slot.interval_key and (interval or 0) < 1:
        detail = f"{slot.interval_key} is not 1 or more, so rows freeze while the main agent is idle"
        yield Finding(FAIL, "interval", detail, f"run `{install}`")
    elif slot.interval_key:
        yield Finding(OK, "interval", f"{slot.interval_key} is {interval:g} s")
    if scope == "user" or command == obj(read_record(path).get("written")).get("command"):
        yield _try_command(client, command, install)
    else:
        yield Finding(NOTE, "command", f"not run, since it comes from the project: {command}")


def _try_command(client: str, command: str, install: str) -> Finding:
    payload: Json = {"cwd": os.getcwd(), "model": {"display_name": "doctor"}}
    patience, started = clients.load(client).read_payload(payload).patience, time.monotonic()
    try:
        result = subprocess.run(
            shell_call(command), input=json.dumps(payload).encode(), capture_output=True, timeout=LONGEST_RUN
        )
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        return Finding(FAIL, "command", f"did not run: {error}", f"run `{install}`")
    took, output = time.monotonic() - started, result.stdout.decode(errors="replace")
    if result.returncode or not output.strip():
        why = result.stderr.decode(errors="replace").strip().rpartition("\n")[2] or "no output"
        return Finding(FAIL, "command", f"exit status {result.returncode}: {why}", f"run `{install}`")
    if took > patience or "kept status line" in output:
        detail = f"took {took:.1f} s of the {patience:g} s allowed, and said: {output.strip().splitlines()[-1]}"
        return Finding(FAIL, "command", detail, f"raise the refresh interval, or run `{install} --replace`")
    return Finding(OK, "command", f"runs through the shell in {took * 1000:.0f} ms")


def _own_files() -> Iterator[Finding]:
    path, problems = config_path(), load_config().problems
    yield from (Finding(FAIL, "config", problem, f"edit {path}; see `subagent-hud config`") for problem in problems)
    if not problems:
        yield Finding(OK, "config", path if os.path.exists(path) else "the defaults; no file")
    registry = load_registry(os.getcwd())
    yield from (Finding(FAIL, "names", problem, "edit that file") for problem in registry.problems)
    if not registry.problems:
        yield Finding(OK, "names", f"{len(registry.everyone)} in {len(registry.pools)} pools")
    cache = Cache()
    if cache.save("doctor", True) and cache.load("doctor"):
        yield Finding(OK, "cache", cache.folder)
    else:
        fix = "make it a folder that only you can write to (chmod 700), free some space, or set XDG_CACHE_HOME"
        yield Finding(FAIL, "cache", f"cannot use {cache.folder}, so every tick reads the whole session", fix)
    cache.drop("doctor")


def _newest_session(client: str) -> Iterator[Finding]:
    try:
        source = newest(all_sessions(client, os.getcwd())) or newest(all_sessions(client, None))
        if not source:
            yield Finding(NOTE, "session", "none yet; one appears with your first prompt")
            return
        session = Session(source, Config(), KEEP_ALL)
        session.refresh()
    except HudError as error:
        yield Finding(FAIL, "session", str(error), "check that file's permissions")
        return
    snapshot = session.snapshot(time.time())
    yield Finding(OK, "session", f"{source.path}: {snapshot.state}, {plural(snapshot.counts['total'], 'agent')}")
    yield from (Finding(NOTE, "session", problem) for problem in session.problems())
    if session.tail.bad_lines:
        yield Finding(NOTE, "session", f"skipped {plural(session.tail.bad_lines, 'line')} that could not be read")
    if files := session.reader.unlaunched():
        names = ", ".join(map(os.path.basename, files[:3]))
        yield Finding(NOTE, "session", f"{plural(len(files), 'agent file')} with no launch: {names}")


def _swallowed() -> Iterator[Finding]:
    path, report = last_error()
    if lines := report.strip().splitlines():
        yield Finding(NOTE, "last error", f"{lines[0]}: {lines[-1]}", f"report it with {path}, then delete that file")
