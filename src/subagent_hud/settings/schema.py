"""The config file, checked by pydantic. A tick imports this only when the file has changed."""

import re
import tomllib
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, Strict, ValidationError

from subagent_hud.fields import Json
from subagent_hud.render.paint import SGR
from subagent_hud.render.rows import COLUMNS
from subagent_hud.render.segments import SEGMENTS
from subagent_hud.settings.config import DEFAULT_COLORS, Config
from subagent_hud.storage.files import open_regular

LARGEST = 256 << 10
MOST_BAD_LINES = 20

if TYPE_CHECKING:
    Segment = str
    Column = str
    Role = str
    Color = str
else:  # each is whatever the renderer has
    Segment, Column, Role, Color = (Literal[tuple(names)] for names in (SEGMENTS, COLUMNS, DEFAULT_COLORS, SGR))
Whole = Annotated[int, Strict()]
Switch = Annotated[bool, Strict()]


class Settings(BaseModel):
    """subagent-hud's config.toml."""

    model_config = ConfigDict(extra="forbid")

    segments: tuple[Segment, ...] = Field(Config.segments, description="The session line's segments, in order.")
    columns: tuple[Column, ...] = Field(
        Config.columns, min_length=1, description="An agent row's columns, in order. Also: role, type, todos."
    )
    agents: Literal["rows", "counter", "off"] = Field(
        Config.agents, description="How the status line shows agents: rows, counter or off."
    )
    rows: Whole = Field(Config.rows, ge=1, le=100, description="The most agent rows in the status line.")
    main_row: Switch = Field(Config.main_row, description="Add a row of the main agent's current and recent tools.")
    finished_kept: Whole = Field(
        Config.finished_kept, ge=0, le=1000, description="Finished agents kept in detail. The rest are only counted."
    )
    finished_shown: Whole = Field(Config.finished_shown, ge=0, le=100, description="Finished agents that get a row.")
    fold_after: Whole = Field(
        Config.fold_after, ge=0, description="Seconds that a finished row stays at least. It goes at your next prompt."
    )
    silence: Whole = Field(Config.silence, ge=1, description="Seconds without a record before `no response` shows.")
    glyphs: Literal["unicode", "ascii"] = Field(Config.glyphs, description="Marks and gauges: unicode or ascii.")
    motion: Switch = Field(Config.motion, description="Turn the spinner in `watch`.")
    names: Switch = Field(Config.names, description="Give unnamed agents themed names.")
    colors: dict[Role, Color] = Field(
        DEFAULT_COLORS, description="One of the terminal's 16 (red, bright_red and so on), default, bold or dim."
    )


def read_settings(path: str) -> Json:
    """The valid settings in a file, and its `problems`. A bad one costs only itself."""
    try:
        with open_regular(path) as file:
            data = file.read(LARGEST + 1)
    except OSError as error:
        return {"problems": (f"config.toml: {error.strerror}",)}
    if len(data) > LARGEST or b"\0" in data:
        return {"problems": ("config.toml: not read, since it is over 256 KB or not UTF-8",)}
    given, problems = _parse(data.decode("utf-8-sig", "replace"))
    colors = given.pop("colors") if isinstance(given.get("colors"), dict) else {}
    values: Json = {"colors": dict(DEFAULT_COLORS)}
    pieces = [(key, key, value) for key, value in given.items()]
    for name, key, value in pieces + [(f"colors.{role}", "colors", {role: color}) for role, color in colors.items()]:
        try:
            checked = getattr(Settings.model_validate({key: value}), key)
        except ValidationError as error:
            first = error.errors()[0]
            why = "unknown setting" if first["type"] == "extra_forbidden" else first["msg"].removeprefix("Input ")
            problems.append(f"{name}: {why}")
        else:
            values[key] = values["colors"] | checked if key == "colors" else checked
    return values | {"problems": tuple(f"config.toml: {problem}" for problem in problems)}


def _parse(source: str) -> tuple[dict[str, Any], list[str]]:
    """A line that is not TOML, such as `glyphs = ascii`, is left out and named."""
    lines = source.replace("\r\n", "\n").split("\n")
    problems: list[str] = []
    for _ in range(MOST_BAD_LINES):
        try:
            return tomllib.loads("\n".join(lines)), problems
        except (ValueError, RecursionError) as error:
            found = re.search(r"at line (\d+)", str(error))
            index = int(found[1]) - 1 if found else max(index for index, line in enumerate(lines) if line.strip())
            key = lines[index].partition("=")[0].strip()[:40]
            problems.append(f"line {index + 1}: {key}: {str(error).partition(' (at')[0].lower()}")
            lines[index] = ""
    return {}, problems[:1]
