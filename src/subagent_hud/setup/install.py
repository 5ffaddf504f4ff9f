"""`install` and `uninstall`."""

import json
import os
import re
import subprocess
import sys
from argparse import Namespace
from typing import Any

from subagent_hud import HudError, clients
from subagent_hud.fields import Json, number, obj, objects, text
from subagent_hud.render.text import clean, scrub
from subagent_hud.settings.documents import Document, JsonDocument, open_document
from subagent_hud.setup.shell import ENTRY, own_command, quote, runs_us
from subagent_hud.setup.slots import SLOTS, read_record, record_path, scopes, write_record
from subagent_hud.storage.files import read_json, remove

KEEP_FLAG = re.compile(r""" --keep (?:'[^']*'|"[^"]*"|\S)+""")
HOOKS = ("hooks",)


def install(arguments: Namespace) -> None:
    client, slot = arguments.client, SLOTS[arguments.client]
    if arguments.name_agents and client != "claude":
        raise HudError("--name-agents is for Claude Code only")
    document = _open(arguments)
    _check_importable()
    current = document.get(slot.keys)
    setting, record = dict(obj(current)), read_record(document.path)
    known = dict(record)
    _, installed, flags = text(setting.get("command")).partition(ENTRY)
    if not installed:
        record = _remember(document, slot.keys) | {"kept": _to_keep(client, arguments.scope, setting)}
        flags = "" if client == "claude" else f" --client {client}"
        flags += f" --keep {quote(record_path(document.path))}" if record["kept"] else ""
    kept_before = "--keep" in flags
    if arguments.replace:
        flags, record["kept"] = KEEP_FLAG.sub("", flags), None

    setting |= slot.fixed | {"command": own_command() + flags}
    if key := slot.interval_key:
        keeps = "--keep" in flags
        if not installed or keeps != kept_before or (number(setting.get(key)) or 0) < 1:
            setting[key] = slot.interval_with_kept if keeps else 1
    document.set(slot.keys, setting)
    if arguments.name_agents or _without_our_hook(document.get(HOOKS)) != document.get(HOOKS):
        _add_hook(document)

    if not document.changed:
        print(f"Already installed in {document.path}")
    elif arguments.dry_run:
        _show_diff(document)
    else:
        # The record goes first: settings that point to a missing one would lose the kept status line.
        if (record := record | {"written": obj(record.get("written")) | _ours(setting, obj(current))}) != known:
            write_record(document.path, record)
        _save(document, f"Installed as {clients.load(client).title}'s status line in {document.path}")
        if record.get("kept"):
            print(f"Kept yours, drawn on top: {clean(record['kept']['command'])}\nTo take the slot, add --replace.")
    for path in _other_scopes(client, arguments.scope, stronger=True):
        if (other := obj(read_json(path).get("statusLine"))) and not runs_us(text(other.get("command"))):
            print(f"In this folder {path} sets its own status line, which wins. Here, use --scope local.")
            break


def uninstall(arguments: Namespace) -> None:
    keys, document = SLOTS[arguments.client].keys, _open(arguments)
    setting, record = obj(document.get(keys)), read_record(document.path)
    command = text(setting.get("command"))
    if ENTRY in command or (runs_us(command) and not record):
        _restore_slot(document, keys, setting, record)
    if (hooks := _without_our_hook(document.get(HOOKS))) != document.get(HOOKS):
        _restore(document, HOOKS, _without_our_containers(hooks, record), record)

    if not document.changed:
        print(f"Not installed in {document.path}")
    elif arguments.dry_run:
        _show_diff(document)
    else:
        _save(document, f"Removed from {document.path}")
        if record.get("created") and document.text.strip() in ("", "{}") and not os.path.islink(document.path):
            remove(document.path)
        remove(record_path(document.path))


def _open(arguments: Namespace) -> Document:
    if arguments.scope not in (files := scopes(arguments.client)):
        raise HudError("--scope local is for Claude Code only")
    return open_document(files[arguments.scope])


def _check_importable() -> None:
    if subprocess.run([sys.executable, "-I", "-c", "import subagent_hud, jiter"], capture_output=True).returncode:
        raise HudError(
            "the status line runs as `python -I`, which ignores PYTHONPATH and `pip install --user`; "
            "install subagent-hud with pipx or uv"
        )


def _remember(document: Document, keys: tuple[str, ...]) -> Json:
    """What uninstalling needs to put things back as they were written."""
    sources = {key: document.source(key) for key in (keys[0], *HOOKS)} if isinstance(document, JsonDocument) else {}
    absent = next((depth for depth in range(1, len(keys)) if document.get(keys[:depth]) is None), len(keys))
    return {"previous": document.get(keys), "sources": sources, "depth": absent, "created": document.original is None}


def _ours(setting: Json, before: Json) -> Json:
    return {key: value for key, value in setting.items() if key == "command" or before.get(key) != value}


def _to_keep(client: str, scope: str, setting: Json) -> Json | None:
    """The status line that showed until now. Only weaker scopes count, so a project's never reaches the user's."""
    for path in _other_scopes(client, scope, stronger=False):
        if not setting:
            setting = obj(read_json(path).get("statusLine"))
            if ENTRY in text(setting.get("command")):
                return obj(read_record(path).get("kept")) or None
    command = text(setting.get("command"))
    if not command.strip() or runs_us(command) or setting.get("type", "command") != "command":
        return None
    interval_key = SLOTS[client].interval_key
    interval = number(setting.get(interval_key)) if interval_key else 1  # Kimi calls about once a second
    return {"command": command, "interval": interval if interval and interval >= 1 else None}


def _other_scopes(client: str, scope: str, *, stronger: bool) -> list[str]:
    files = scopes(client)
    paths, index = list(files.values()), list(files).index(scope)
    return paths[:index] if stronger else paths[index + 1 :]


def _restore_slot(document: Document, keys: tuple[str, ...], setting: Json, record: Json) -> None:
    previous, written = record.get("previous"), obj(record.get("written"))
    if isinstance(previous, dict):  # keys that we never set stay as the user has them now
        ours = {*written, "command"}
        kept = {key: value for key, value in previous.items() if key in ours or key in setting}
        previous = kept | {key: value for key, value in setting.items() if key not in ours}
    _restore(document, keys, previous, record)
    for depth in range(len(keys) - 1, record.get("depth", len(keys)) - 1, -1):
        if document.get(keys[:depth]) == {}:
            document.set(keys[:depth], None)


def _restore(document: Document, keys: tuple[str, ...], value: Any, record: Json) -> None:
    source = obj(record.get("sources")).get(keys[0])
    if isinstance(document, JsonDocument) and source and json.loads(source) == value:
        document.set_source(keys[0], source)
    else:
        document.set(keys, value)


def _add_hook(document: Document) -> None:
    hooks, command = document.get(HOOKS), own_command("name-agent")
    groups = obj(hooks).get("PreToolUse", [])
    if not isinstance(hooks, dict | None) or not isinstance(groups, list):
        raise HudError(f"{document.path}: `hooks` is not laid out as Claude Code expects. Nothing was changed.")
    if not any(hook.get("command") == command for group in objects(groups) for hook in objects(group.get("hooks"))):
        hooks = _without_our_hook(hooks) or {}
        group = {"matcher": "Agent|Task", "hooks": [{"type": "command", "command": command, "timeout": 5}]}
        document.set(HOOKS, hooks | {"PreToolUse": [*hooks.get("PreToolUse", []), group]})


def _without_our_hook(hooks: Any) -> Any:
    def is_ours(hook: object) -> bool:
        return f"{ENTRY} name-agent" in text(obj(hook).get("command"))

    if not isinstance(obj(hooks).get("PreToolUse"), list):
        return hooks
    groups = []
    for group in hooks["PreToolUse"]:
        if not any(map(is_ours, objects(obj(group).get("hooks")))):
            groups.append(group)
        elif others := [hook for hook in group["hooks"] if not is_ours(hook)]:
            groups.append(group | {"hooks": others})
    return hooks | {"PreToolUse": groups}


def _without_our_containers(hooks: Json, record: Json) -> Json | None:
    """Drop the list and the object that were made only to hold our hook."""
    before = json.loads(obj(record.get("sources")).get("hooks") or "null")
    if not hooks["PreToolUse"] and "PreToolUse" not in obj(before):
        del hooks["PreToolUse"]
    return hooks if hooks or before is not None else None


def _show_diff(document: Document) -> None:
    print(*map(scrub, document.diff().expandtabs().splitlines()), sep="\n")


def _save(document: Document, message: str) -> None:
    backup = document.save()
    print(message + (f"\nBackup: {backup}" if backup else ""))
