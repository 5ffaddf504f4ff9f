"""One agent's conversation. It comes from the same decoder as the map, through an entry that keeps the text."""

from collections import deque
from dataclasses import dataclass, field

from rich.markdown import Markdown
from rich.segment import Segment
from rich.text import Text

from subagent_hud.agents.entry import AgentEntry
from subagent_hud.agents.map import AgentMap
from subagent_hud.fields import prose
from subagent_hud.render.rows import tool_call
from subagent_hud.render.text import clean, plural, scrub
from subagent_hud.session import Session
from subagent_hud.views.canvas import Canvas, Row

MOST_MESSAGES, LONGEST_MESSAGE, RESULT_LINES = 2000, 20_000, 2


@dataclass
class Message:
    kind: str  # prompt, reply or call
    text: str
    call_id: str = ""
    tool: str = ""
    result: list[str] = field(default_factory=list)
    failed: bool = False
    drawn: tuple[int, list[Row]] = (0, [])  # at which width, since Markdown is slow to lay out


class Conversation(Session):
    """Reads a session afresh, keeping the text of one of its agents."""

    def __init__(self, session: Session, agent_id: str) -> None:
        self.ids = {agent_id, *(alias for alias, key in session.agents.aliases.items() if key == agent_id)}
        self.messages: deque[Message] = deque(maxlen=MOST_MESSAGES)
        super().__init__(session.source, session.config, keep=0)

    def new_map(self) -> AgentMap:
        self.messages.clear()
        return _ListeningMap(self.ids, self.messages)

    def rows(self, canvas: Canvas) -> list[Row]:
        rows: list[Row] = []
        previous = ""
        for message in self.messages:
            if message.drawn[0] != canvas.look.width:
                message.drawn = canvas.look.width, _draw(message, canvas)
            rows += [[]] if previous and (previous, message.kind) != ("call", "call") else []
            rows += message.drawn[1]
            previous = message.kind
        return rows or [canvas.row([("Nothing of its conversation is on disk.", "dim")])]


class _ListeningMap(AgentMap):
    def __init__(self, ids: set[str], messages: deque[Message]) -> None:
        super().__init__(keep=0)
        self.ids, self.messages = ids, messages

    def new_entry(self, key: str) -> AgentEntry:
        return _ListeningEntry(key, self.messages) if key in self.ids else AgentEntry(key)

    def surplus(self) -> list[AgentEntry]:
        return [entry for entry in super().surplus() if entry.id not in self.ids]


class _ListeningEntry(AgentEntry):
    def __init__(self, id: str, messages: deque[Message]) -> None:
        super().__init__(id)
        self.messages = messages

    def prompt(self, at: float | None, content: object = None) -> None:
        super().prompt(at)
        self._say("prompt", content)

    def reply(self, at: float | None, content: object = None, *, final: bool = False) -> None:
        super().reply(at, final=final)
        self._say("reply", content)

    def call(self, at: float | None, call_id: str, tool: str, activity: str | None) -> None:
        before = self.tools
        super().call(at, call_id, tool, activity)
        if self.tools > before:
            self.messages.append(Message("call", activity or "", call_id, tool))

    def result(self, at: float | None, call_id: str, content: object = None, *, failed: bool = False) -> None:
        super().result(at, call_id)
        if call := next((message for message in reversed(self.messages) if message.call_id == call_id != ""), None):
            lines = [line for line in prose(content).splitlines() if line.strip()]
            call.result = [clean(line[:300]) for line in lines[:RESULT_LINES]]
            call.result += [f"+{plural(len(lines) - RESULT_LINES, 'line')}"] * (len(lines) > RESULT_LINES)
            call.failed, call.drawn = failed, (0, [])

    def _say(self, kind: str, content: object) -> None:
        lines = prose(content).strip()[:LONGEST_MESSAGE].expandtabs(4).splitlines()
        if lines:
            self.messages.append(Message(kind, "\n".join(map(scrub, lines))))


def _trimmed(line: Row) -> Row:
    while line and not line[-1].text.strip():
        line = line[:-1]
    return line


def _draw(message: Message, canvas: Canvas) -> list[Row]:
    glyph, console = canvas.look.glyph, canvas.console
    if message.kind == "call":
        style = "failed" if message.failed else "dim"
        head = [(f"{glyph['folded']} ", style), *tool_call(message.tool, message.text)]
        return [canvas.row(line) for line in (head, *[[(f"    {line}", style)] for line in message.result])]
    is_prompt = message.kind == "prompt"
    margin = canvas.row([(f"{glyph['trunk']} ", "accent")] if is_prompt and canvas.look.width > 2 else [])
    body = Text(message.text) if is_prompt else Markdown(message.text, code_theme="ansi_light", hyperlinks=False)
    options = console.options.update(width=canvas.look.width - 2 * len(margin))
    options.encoding = "ascii" if glyph["rule"].isascii() else "utf-8"
    # Scrubbed again, since Markdown turns entities such as &#x202e; into characters.
    return [
        [*margin, *[Segment(scrub(text), style and style.update_link(None)) for text, style, _ in _trimmed(line)]]
        for line in console.render_lines(body, options, pad=False)
    ]
