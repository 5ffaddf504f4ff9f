"""`config`, `config init` and `config schema`."""

import json
import os
from argparse import Namespace

import tomlkit

from subagent_hud import HudError
from subagent_hud.settings.config import Config, config_path, load_config
from subagent_hud.settings.output_schema import Output
from subagent_hud.settings.schema import Settings
from subagent_hud.streams import complain


def run(arguments: Namespace) -> int:
    if arguments.action == "schema":
        schemas = {"config": Settings.model_json_schema(), "output": Output.model_json_schema()}
        print(json.dumps(schemas.get(arguments.which, schemas), indent=2))
        return 0
    path = config_path()
    if arguments.action == "init":
        if os.path.lexists(path):
            raise HudError(f"{path} exists already; it was left as it is")
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "x", encoding="utf-8") as file:
            file.write(commented_defaults())
        print(f"Wrote {path}")
        return 0
    config = load_config()
    print(f"# {path}" + ("" if os.path.exists(path) else " (no such file; `subagent-hud config init` starts one)"))
    print(tomlkit.dumps({name: getattr(config, name) for name in Settings.model_fields}), end="")
    return max(map(complain, config.problems), default=0)


def commented_defaults() -> str:
    parts = ["# subagent-hud. Each setting is shown at its default: remove the # to change it.\n"]
    for name, field in Settings.model_fields.items():
        default = getattr(Config, name)
        # Dotted keys, so that a setting added at the end of the file does not land in a table.
        pairs = {f"{name}.{key}": value for key, value in default.items()} if name == "colors" else {name: default}
        lines = [f"# {key} = {json.dumps(value)}\n" for key, value in pairs.items()]
        parts.append(f"## {field.description}\n{''.join(lines)}")
    return "\n".join(parts)
