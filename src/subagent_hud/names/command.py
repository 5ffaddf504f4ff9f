"""`names`: turning them on and off, listing the pools, and editing a names file."""

import json
import os
from argparse import Namespace
from collections.abc import Iterable

from subagent_hud import HudError
from subagent_hud.fields import Json, obj
from subagent_hud.names.file import LARGEST, Checker, clean_name
from subagent_hud.names.pools import POOLS
from subagent_hud.names.registry import load_registry, names_files
from subagent_hud.render.text import clean
from subagent_hud.settings.config import config_path, load_config
from subagent_hud.settings.documents import JsonDocument, TomlDocument, back_up
from subagent_hud.storage.files import open_regular
from subagent_hud.streams import complain


def run(arguments: Namespace) -> None:
    if arguments.action in ("on", "off"):
        config = TomlDocument(config_path())
        config.set(("names",), arguments.action == "on")
        if config.changed:
            config.save()
        print(f"Themed names are {arguments.action}.")
    elif not arguments.action:
        _list()
    else:
        path = names_files(os.getcwd())[arguments.project]
        if arguments.project and not os.path.realpath(path).startswith(os.path.realpath(os.getcwd()) + os.sep):
            raise HudError(f"{path} links to a file outside this project. Nothing was changed.")
        _reset(path) if arguments.action == "reset" else _edit(path, arguments)


def _list() -> None:
    registry = load_registry(os.getcwd())
    print("Themed names are " + ("on." if load_config().names else "off; `subagent-hud names on` starts them."))
    for path in dict.fromkeys(names_files(os.getcwd())):
        print(path + ("" if os.path.exists(path) else " (no such file)"))
    print()
    for pool, names in [("(yours)", registry.own), *registry.pools.items()]:
        if names:
            theme = "pinned" if pool == registry.pinned else POOLS[pool][0] if pool in POOLS else ""
            print(f"{clean(pool):10} {len(names):4}  {theme:27} {', '.join(names[:4])}{', ...' * (len(names) > 4)}")
    for problem in registry.problems:
        complain(problem)


def _reset(path: str) -> None:
    if not os.path.exists(path):
        print(f"{path} does not exist.")
        return
    with open_regular(path) as file:
        backup = back_up(path, file.read())
    os.unlink(path)
    print(f"Removed {path}\nBackup: {backup}")


def _edit(path: str, arguments: Namespace) -> None:
    if os.path.exists(path) and os.path.getsize(path) > LARGEST:
        raise HudError(f"{path} is over 256 KB. Nothing was changed.")
    document = JsonDocument(path)
    content = _whole(document.values(), path)
    _apply(content, arguments)
    for key in [*_whole(content, path), *document.values()]:
        document.set((key,), content.get(key))
    if len(document.text.encode()) > LARGEST:
        raise HudError(f"{path} would be over 256 KB. Nothing was changed.")
    if document.changed:
        document.save()
    print(f"{'Updated' if document.changed else 'No change to'} {path}")


def _whole(content: Json, path: str) -> Json:
    checker = Checker()
    checker.layer(content)
    if not checker.whole:
        raise HudError(f"{path}: {'; '.join(checker.problems[:3])}. Nothing was changed.")
    return content


def _apply(content: Json, arguments: Namespace) -> None:
    names = [_usable(name) for name in getattr(arguments, "names", ())]
    sets = obj(content.get("sets"))
    match arguments.action:
        case "add":
            _add(content, names)
        case "remove":
            _drop(content, "names", names)
            content["remove"] = _union(content.get("remove"), names)
        case "rename":
            renames = obj(content.get("rename"))  # the old name may itself be the result of a rename
            sources = [old for old, new in renames.items() if new and _key(new) == _key(names[0])] or names[:1]
            content["rename"] = renames | dict.fromkeys(sources, names[1])
        case "set":
            routes = {"for": arguments.types, "keywords": arguments.keywords, "replace": arguments.replace}
            routes = {key: value for key, value in routes.items() if value}
            routes = {key: value for key, value in obj(sets.get(arguments.pool)).items() if key != "names"} | routes
            content["sets"] = sets | {arguments.pool: {"names": names} | routes if routes else names}
        case "unset":
            if arguments.pool not in sets:
                raise HudError(f"this file has no set called {arguments.pool!r}")
            del sets[arguments.pool]
            if content.get("use") == arguments.pool and arguments.pool not in POOLS:
                del content["use"]
        case "use":
            pools = ["auto", *load_registry(os.getcwd()).pools]
            if arguments.pool.lower() not in pools:
                raise HudError(f"there is no pool called {arguments.pool!r}; choose from {', '.join(pools)}")
            content["use"] = arguments.pool
        case "only":
            content["only"] = arguments.state == "on"
        case "import":
            _merge(content, _read_import(arguments.file))


def _read_import(path: str) -> Json:
    with open(path, "rb") as file:
        data = file.read(LARGEST + 1)
    if len(data) > LARGEST:
        raise HudError(f"{path} is over 256 KB. Nothing was changed.")
    try:
        source = data.decode("utf-8-sig").strip()
        lines = [line.strip() for line in source.splitlines() if line.strip() and not line.lstrip().startswith("#")]
        given = json.loads(source) if source.startswith(("{", "[")) else lines
    except (ValueError, RecursionError) as error:
        raise HudError(f"{path} is not UTF-8 text or valid JSON: {error}. Nothing was changed.") from None
    content = _whole({"names": given} if isinstance(given, list) else given, path)
    for problem in Checker().layer(content)["problems"]:
        complain(f"{path}: {problem}")
    return content


def _merge(content: Json, given: Json) -> None:
    _add(content, [usable for name in given.get("names") or () if (usable := clean_name(name or ""))])
    if given.get("remove"):
        content["remove"] = _union(content.get("remove"), given["remove"])
    if given.get("rename"):
        content["rename"] = obj(content.get("rename")) | given["rename"]
    for pool, new in obj(given.get("sets")).items():
        sets = content["sets"] = obj(content.get("sets"))
        if old := sets.get(pool):  # what the file had stays
            old, new = ({"names": one} if isinstance(one, list) else obj(one) for one in (old, new))
            lists = [key for key in ("names", "for", "keywords") if old.get(key)]
            new = old | new | {key: _union(old[key], new.get(key) or ()) for key in lists}
        sets[pool] = new
    content |= {key: given[key] for key in ("use", "only") if given.get(key) is not None}


def _add(content: Json, names: list[str]) -> None:
    if names:
        content["names"] = _union(content.get("names"), names)
        _drop(content, "remove", names)


def _drop(content: Json, key: str, names: list[str]) -> None:
    if content.get(key):
        content[key] = [name for name in content[key] if _key(name) not in map(_key, names)]


def _union(old: list[str] | None, new: Iterable[str]) -> list[str]:
    merged, seen = list(old or ()), set(map(_key, old or ()))
    for name in new:
        if _key(name) not in seen:
            seen.add(_key(name))
            merged.append(name)
    return merged


def _key(name: str | None) -> str:
    return clean_name(name or "").lower()


def _usable(name: str) -> str:
    if cleaned := clean_name(name):
        return cleaned
    raise HudError(f"{name!r} is not a usable name: it needs a Latin letter or a digit")
