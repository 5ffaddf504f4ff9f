"""Our styled spans on a rich console."""

from collections.abc import Iterable
from functools import cache

from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style
from rich.theme import Theme

from subagent_hud.clients.base import Host
from subagent_hud.options import Options
from subagent_hud.render.look import Look
from subagent_hud.render.text import Line, fit
from subagent_hud.settings.config import Config

Row = list[Segment]

# rich's own styles for these assume a dark background.
THEME = Theme({"markdown.code": "cyan", "markdown.code_block": "none", "markdown.item.bullet": "dim"})


class Output(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # rich would exit with status 1


class Canvas:
    def __init__(self, options: Options, config: Config) -> None:
        self.options, self.config = options, config
        self.look = Look(config, options, Host())
        self.console = Output(
            color_system="standard" if options.colored() else None,
            no_color=False,
            width=self.look.width,
            theme=THEME,
            highlight=False,
        )

    def row(self, line: Line) -> Row:
        colors = self.config.colors
        fitted = fit(line, self.look.width, self.look.glyph["ellipsis"])
        return [Segment(text, _style(colors.get(style, style))) for text, style in fitted]

    def print(self, rows: Iterable[Row]) -> None:
        self.console.print(Segments(segment for row in rows for segment in (*row, Segment.line())), crop=False)


@cache
def _style(name: str) -> Style | None:
    return Style.parse(name) if name else None
