"""The full-screen terminal: keys in, frames out, and everything put back on the way out."""

import asyncio
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from prompt_toolkit.input import Input, create_input
from prompt_toolkit.key_binding import KeyPress
from prompt_toolkit.keys import Keys
from rich.control import Control
from rich.segment import ControlType, Segment, Segments

from subagent_hud.views.canvas import Canvas, Row
from subagent_hud.views.events import QUIT

ESCAPE_WAIT = 0.05  # seconds until a lone Esc is known not to start a sequence
KEYS = {
    "k": "up", "j": "down", "h": "left", "l": "right", "g": "home", "G": "end", " ": "pagedown",
    "c-m": "open", "c-j": "open", "escape": "back", "b": "back", "c-h": "back", "q": QUIT, "c-c": QUIT,
}  # fmt: skip


class Terminal:
    def __init__(self, canvas: Canvas) -> None:
        self.canvas, self.height = canvas, 0
        self._shown: list[Row] = []

    def measure(self) -> bool:
        """Whether the size has changed."""
        columns, lines = os.get_terminal_size(1)
        size = min(self.canvas.options.width or columns or 80, columns or 80), lines or 24
        if size == (self.canvas.look.width, self.height):
            return False
        self.canvas.console.size = self.canvas.look.width, self.height = size
        self._shown = []
        return True

    def draw(self, rows: list[Row]) -> None:
        """Only the rows that changed are written."""
        rows = (rows + [[]] * self.height)[: self.height]
        erase = Control((ControlType.ERASE_IN_LINE, 2)).segment
        output: list[Segment] = []
        for y, row in enumerate(rows):
            if y >= len(self._shown) or row != self._shown[y]:
                output += [Control.move_to(0, y).segment, erase, *row]
        self._shown = rows
        if output:
            self.canvas.console.print(Segments(output), crop=False, end="")


@contextmanager
def full_screen(canvas: Canvas, send: Callable[[str], None]) -> Iterator[Terminal]:
    """`send` gets the name of each key."""
    keyboard, loop = create_input(always_prefer_tty=True), asyncio.new_event_loop()
    finished = asyncio.Event()
    thread = threading.Thread(target=loop.run_until_complete, args=[_read_keys(keyboard, send, finished)], daemon=True)
    with keyboard.raw_mode(), canvas.console.screen():
        thread.start()
        try:
            yield Terminal(canvas)
        finally:
            loop.call_soon_threadsafe(finished.set)
            thread.join()
            loop.close()


async def _read_keys(keyboard: Input, send: Callable[[str], None], finished: asyncio.Event) -> None:
    def pass_on(presses: list[KeyPress]) -> None:
        for press in presses:
            name = press.key.value if isinstance(press.key, Keys) else press.key
            send(KEYS.get(name, name))

    def on_input() -> None:
        pass_on(keyboard.read_keys())
        asyncio.get_running_loop().call_later(ESCAPE_WAIT, lambda: pass_on(keyboard.flush_keys()))
        if keyboard.closed:
            send(QUIT)

    with keyboard.attach(on_input):
        await finished.wait()
