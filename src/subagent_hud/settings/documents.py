"""Editing files that belong to the user. Whatever is not edited stays as it is, byte for byte."""

import codecs
import difflib
import json
import os
import re
import stat
import time
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from subagent_hud import HudError
from subagent_hud.fields import Json
from subagent_hud.storage.files import open_regular, own_folder, write_atomically

SEPARATORS = re.compile(r"[\s:,]*")


class Document:
    """A settings file. One that does not parse is refused, so that it is never written."""

    blank = ""

    def __init__(self, path: str) -> None:
        self.path = path
        try:
            with open_regular(path) as file:
                self.original: bytes | None = file.read()
        except FileNotFoundError:
            self.original = None
        data = self.original or b""
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise self.refusal(data.count(b"\n", 0, error.start) + 1, "not UTF-8") from None
        self._bom = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
        self._newline = "\r\n" if text.count("\r\n") == text.count("\n") > 0 else "\n"
        self.before = text.replace(self._newline, "\n")
        self.text = self._unedited = self.before if self.before.strip() or not self.blank else self.blank
        self.values()

    def values(self) -> Json:
        raise NotImplementedError

    def set(self, keys: tuple[str, ...], value: Any) -> None:
        """None deletes."""
        raise NotImplementedError

    def get(self, keys: tuple[str, ...]) -> Any:
        value: Any = self.values()
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    @property
    def changed(self) -> bool:
        return self.text != self._unedited

    def refusal(self, line: int, why: str) -> HudError:
        return HudError(f"{self.path}, line {line}: {why}. Nothing was changed.")

    def diff(self) -> str:
        lines = difflib.unified_diff(
            self.before.splitlines(), self.text.splitlines(), self.path, self.path, lineterm=""
        )
        return "\n".join(lines)

    def save(self) -> str | None:
        """Returns where the backup is. A symlink is written through, and permissions stay."""
        target = os.path.realpath(self.path)
        backup = None if self.original is None else back_up(self.path, self.original)
        mode = 0o600 if self.original is None else stat.S_IMODE(os.stat(target).st_mode)
        os.makedirs(os.path.dirname(target), exist_ok=True)
        write_atomically(target, self._bom + self.text.replace("\n", self._newline).encode(), mode)
        return backup


class JsonDocument(Document):
    """Only top-level members can be set. The text of each is replaced in place."""

    blank = "{}\n"

    def values(self) -> Json:
        try:
            values = json.loads(self.text)
        except json.JSONDecodeError as error:
            raise self.refusal(error.lineno, error.msg) from None
        except (RecursionError, ValueError):
            raise self.refusal(1, "nested too deeply, or a number too long") from None
        if not isinstance(values, dict):
            raise self.refusal(1, "not a JSON object")
        return values

    def set(self, keys: tuple[str, ...], value: Any) -> None:
        (key,) = keys
        if value == self.get(keys):
            return
        members, text = self._members(), self.text
        if value is None:
            index = max(index for index, member in enumerate(members) if member[0] == key)
            _, start, _, end = members[index]
            if len(members) == 1:
                start, end = text.index("{") + 1, text.rindex("}")
            elif index:
                start = members[index - 1][3]
            else:
                end = members[1][1]
            self.text = text[:start] + text[end:]
            return
        lead = text[text.index("{") + 1 : members[0][1]] if members else "\n  "
        indent = lead.rpartition("\n")[2] if "\n" in lead else None
        source = json.dumps(value, indent=indent, ensure_ascii=False).replace("\n", f"\n{indent}")
        source = source.encode(errors="backslashreplace").decode()  # a lone surrogate goes back to its escape
        if any(member[0] == key for member in members):
            self.set_source(key, source)
        elif members:
            self.text = f'{text[: members[-1][3]]},{lead or " "}"{key}": {source}{text[members[-1][3] :]}'
        else:
            self.text = f'{text[: text.index("{") + 1]}{lead}"{key}": {source}\n{text[text.rindex("}") :]}'

    def source(self, key: str) -> str | None:
        """A member's value as it is written."""
        return {name: self.text[start:end] for name, _, start, end in self._members()}.get(key)

    def set_source(self, key: str, source: str) -> None:
        start, end = {name: (start, end) for name, _, start, end in self._members()}[key]
        self.text = self.text[:start] + source + self.text[end:]

    def _members(self) -> list[tuple[str, int, int, int]]:
        """Each key, where it starts, and where its value starts and ends."""

        def skip(position: int) -> int:
            match = SEPARATORS.match(self.text, position)
            return match.end() if match else position

        decode, members = json.JSONDecoder().raw_decode, []
        start = skip(self.text.index("{") + 1)
        while self.text[start] != "}":
            key, after_key = decode(self.text, start)
            _, end = decode(self.text, skip(after_key))
            members.append((key, start, skip(after_key), end))
            start = skip(end)
        return members


class TomlDocument(Document):
    def values(self) -> Json:
        try:
            return tomlkit.parse(self.text).unwrap()
        except TOMLKitError as error:
            raise self.refusal(getattr(error, "line", 1), str(error).partition(" at line")[0]) from None

    def set(self, keys: tuple[str, ...], value: Any) -> None:
        if value != self.get(keys):
            document = tomlkit.parse(self.text)
            self._set(document, keys, value)
            trailing = self.text[len(self.text.rstrip("\n")) :] or "\n"
            self.text = (tomlkit.dumps(document).rstrip("\n") + trailing).lstrip("\n" if not self.text else "")

    def _set(self, table: Any, keys: tuple[str, ...], value: Any) -> None:
        """Key by key, so that comments inside a table stay."""
        key, *below = keys
        if not isinstance(table, dict):
            raise self.refusal(1, f"the value above `{key}` is not a table")
        if below and key not in table:
            for inner in reversed(below):
                value = {inner: value}
            table[key] = value
        elif below:
            self._set(table[key], tuple(below), value)
        elif value is None:
            table.pop(key, None)
        elif isinstance(value, dict) and isinstance(table.get(key), dict):
            for inner in set(table[key]) - set(value):
                del table[key][inner]
            for inner in value:
                self._set(table[key], (inner,), value[inner])
        elif table.get(key) != value:
            table[key] = value


def open_document(path: str) -> Document:
    return TomlDocument(path) if path.endswith(".toml") else JsonDocument(path)


def back_up(path: str, content: bytes) -> str:
    """Into our own folder: settings hold secrets, and a copy beside a project's could be committed."""
    folder = os.path.join(own_folder("STATE"), "backups")
    os.makedirs(folder, 0o700, exist_ok=True)
    backup = os.path.join(folder, f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}-{os.path.basename(path)}")
    write_atomically(backup, content)
    return backup
