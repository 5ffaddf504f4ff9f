"""`tree`: the report, once."""

import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from rich.console import Console
from rich.progress import Progress

from subagent_hud import HudError
from subagent_hud.agents.snapshot import Agent, Snapshot
from subagent_hud.once import StatusLine
from subagent_hud.opening import NO_SESSION, client_of_pipe, open_session, whole_pipe
from subagent_hud.options import Options
from subagent_hud.render.text import clean
from subagent_hud.session import KEEP_ALL
from subagent_hud.settings.config import load_config
from subagent_hud.storage.cache import Cache
from subagent_hud.streams import complain, read_input
from subagent_hud.views.canvas import Canvas
from subagent_hud.views.report import Branch, Report

SLOW = 1.0  # seconds of reading before a progress bar appears


def run(options: Options) -> None:
    cache, piped = Cache(), read_input(options)
    config = load_config(cache)
    with ExitStack() as stack:
        if piped and piped.record and options.agent:  # a conversation takes a second reading
            options.client, options.now = options.client or client_of_pipe(piped), options.now or "last"
            options.path = f"{stack.enter_context(tempfile.TemporaryDirectory())}/piped.jsonl"
            with open(options.path, "wb") as copy:
                shutil.copyfileobj(whole_pipe(piped), copy)
            piped = None
        with _progress_bar() as progress:
            session = open_session(options, piped, config, KEEP_ALL, cache, progress)
        if not session:
            raise HudError(NO_SESSION)
        snapshot = session.snapshot(options.clock(), replay=bool(options.now))
        session.save()
        if options.json or options.one_line or options.tmux:
            line = StatusLine(options)
            line.faults += session.problems()
            line.draw(snapshot)
            return
        canvas = Canvas(options, config)
        report = Report(snapshot, canvas.look)
        if options.agent:
            from subagent_hud.views.conversation import Conversation  # Markdown is slow to import

            agent = _find(snapshot, options.agent)
            conversation = Conversation(session, agent.entry.id)
            conversation.refresh()
            canvas.print([*map(canvas.row, report.table([Branch(agent, 0, "")])), [], *conversation.rows(canvas)])
        else:
            canvas.print(map(canvas.row, report.lines()))
    for problem in (*config.problems, *session.problems()):
        complain(problem)


def _find(snapshot: Snapshot, wanted: str) -> Agent:
    """By id, name or type, or else by part of its task."""
    lowered = wanted.lower()
    matches = (
        [agent for agent in snapshot.agents if wanted in (agent.entry.id, agent.entry.notes.get("agent"))]
        or [agent for agent in snapshot.agents if agent.label.lower() == lowered]
        or [agent for agent in snapshot.agents if (agent.entry.type or "").lower() == lowered]
        or [agent for agent in snapshot.agents if lowered in (agent.entry.description or "").lower()]
    )
    if len(matches) == 1:
        return matches[0]
    known = ", ".join(f"{a.label} ({a.entry.description}; {a.entry.id})" for a in (matches or snapshot.agents)[-8:])
    problem = "several agents match" if matches else "no agent matches"
    raise HudError(f"{problem} {wanted!r}; give a name, an id or part of a task: {clean(known) or 'there are none'}")


@contextmanager
def _progress_bar() -> Iterator[Callable[[float], None] | None]:
    console, started = Console(stderr=True), time.monotonic()
    with ExitStack() as stack:
        bars: list[Progress] = []

        def report(fraction: float) -> None:
            if not bars and time.monotonic() - started > SLOW:
                bars.append(stack.enter_context(Progress(console=console, transient=True)))
                bars[0].add_task("Reading", total=1)
            for bar in bars:
                bar.update(bar.task_ids[0], completed=fraction)

        yield report if console.is_terminal else None
