"""One agent: the facts known about it, and the transitions that change them.

Facts about an agent come from several files, which are read in no fixed order. So an entry stores no status: it
stores when the agent last worked and the endings reported since. The same facts in any order give the same entry.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any, TypeAlias

    Time: TypeAlias = float | None
    Ending: TypeAlias = tuple[float, str, str, bool]  # when, status, reason, noticed late
    Call: TypeAlias = tuple[str, str, str | None, bool]  # id, tool, activity (None for bookkeeping), returned
    Todos: TypeAlias = tuple[int, int, str | None]  # done, total, current step

STATUSES = RUNNING, WAITING, IDLE, COMPLETED, FAILED, STOPPED = (
    "running", "waiting", "idle", "completed", "failed", "stopped",
)  # fmt: skip
AGENT, WORKFLOW, SHELL, MAIN = "agent", "workflow", "shell", "main"

CALLS_KEPT = 5
LONGEST_TEXT = 300
ABANDONED_AFTER = 3600
UNTIMED = float("inf")  # an ending with no timestamp outlasts all work, until the agent is resumed


class AgentEntry:
    """Attributes hold built-in types only, so that `vars(entry)` can be cached. Unset ones cost nothing."""

    kind = AGENT  # workflows, background shells and the main agent share the lifecycle, but are not counted
    spawned = False  # until then, the entry only collects updates that came early

    parent_id: str | None = None
    workflow_id: str | None = None
    born_in: str | None = None  # the session that it started in, if that is another
    team: str | None = None
    cast_name: str | None = None
    name: str | None = None
    themed_name: str | None = None
    role: str | None = None
    type: str | None = None
    description: str | None = None
    asked_model: str | None = None  # may be an alias
    model: str | None = None
    phase: str | None = None  # workflows only
    evicted_members = 0  # workflows only

    started_at: Time = None
    seen_at: Time = None
    worked_at: Time = None
    endings: tuple[Ending, ...] = ()  # the one that decides comes first
    questions: tuple[tuple[str, Time], ...] = ()  # open, put to the user
    replied = False  # its last record is a reply
    replied_finally = False  # and that reply ended its turn

    calls: tuple[Call, ...] = ()
    last_activity: tuple[str, str] | None = None
    intent: str | None = None
    todos: Todos | None = None
    tools = 0
    tokens = 0
    tokens_total = 0
    model_call_id = ""
    report: tuple[float, int, int] | None = None  # when, tokens, tools: the client's own totals

    def __init__(self, id: str) -> None:
        self.id = id
        self.notes: dict[str, Any] = {}  # the client's bookmarks for this agent

    # Transitions. `AgentMap.spawn` is the remaining one.

    def work(self, at: Time) -> None:
        """It is working, which reopens it if it had ended before then."""
        self.replied = self.replied_finally = False
        self.touch(at)
        if at is not None and at > (self.worked_at or 0):
            self.worked_at = at
            if self.endings:
                self.endings = tuple(ending for ending in self.endings if ending[0] >= at)

    def resume(self, at: Time) -> None:
        """The client says that it was given more work."""
        if at is None:
            self.endings, self.report = (), None
        else:
            self.endings = tuple(ending for ending in self.endings if at < ending[0] < UNTIMED)
        if at is None or at >= (self.seen_at or 0):
            self.work(at)
        else:  # its own log is already further on, and knows better whether it has replied
            self.worked_at = max(at, self.worked_at or 0)

    def end(self, status: str, at: Time, reason: str = "", *, late: bool = False) -> None:
        """It ended or went idle. `late` means that this was only noticed at that time."""
        when = UNTIMED if at is None else at
        if when >= (self.worked_at or 0):
            endings = sorted({*self.endings, (when, status, reason, late)}, key=lambda e: (e[1] == IDLE, e))
            # Later ones are kept because work read afterwards may cancel the first.
            self.endings = (*endings[:4], *endings[4:][-4:])

    def ask(self, question_id: str, at: Time) -> None:
        self.questions = (*self.questions[-20:], (question_id, at))

    def answer(self, question_id: str) -> None:
        self.questions = tuple(question for question in self.questions if question[0] != question_id)

    # What its conversation holds, in order. The conversation view overrides these four to collect the text.

    def prompt(self, at: Time, content: object = None) -> None:
        self.work(at)
        self.questions, self.intent = (), None
        self.calls = tuple((id, tool, activity, True) for id, tool, activity, _ in self.calls)

    def reply(self, at: Time, content: object = None, *, final: bool = False) -> None:
        self.touch(at)
        self.replied, self.replied_finally = True, final

    def call(self, at: Time, call_id: str, tool: str, activity: str | None) -> None:
        for call in self.calls:
            if call[0] == call_id and call_id:
                return
        self.work(at)
        self.tools += 1
        self.calls = (*self.calls[1 - CALLS_KEPT :], (call_id, tool[:LONGEST_TEXT], activity, False))
        if activity is not None:
            self.last_activity = self.calls[-1][1], activity

    def result(self, at: Time, call_id: str, content: object = None, *, failed: bool = False) -> None:
        self.touch(at)
        self.calls = tuple([(*call[:3], True) if call[0] == call_id else call for call in self.calls])

    # Facts that change no status.

    def touch(self, at: Time) -> None:
        """A sign of life."""
        if at is not None:
            if self.started_at is None or at < self.started_at:
                self.started_at = at
            if self.seen_at is None or at > self.seen_at:
                self.seen_at = at

    def describe(self, **facts: object) -> None:
        """Set each attribute for which a text is given."""
        for name, value in facts.items():
            if value and isinstance(value, str):
                setattr(self, name, value[:LONGEST_TEXT])

    def hint(self, **facts: object) -> None:
        """Like `describe`, but what is known already stands."""
        self.describe(**{name: value for name, value in facts.items() if not getattr(self, name)})

    def use_tokens(self, tokens: int, model_call_id: str = "") -> None:
        """Count one model call. A repeated id replaces its earlier figure, and zero means unknown."""
        if tokens:
            repeated = model_call_id and model_call_id == self.model_call_id
            self.tokens_total += tokens - (self.tokens if repeated else 0)
            self.tokens, self.model_call_id = tokens, model_call_id

    def report_totals(self, at: Time, tokens: int, tools: int = 0) -> None:
        when = UNTIMED if at is None else at
        if (tokens or tools) and (self.report is None or when >= self.report[0]):
            self.report = when, tokens, tools

    def absorb(self, twin: AgentEntry) -> None:
        """Take over an entry that turned out to be the same agent under another id."""
        own = AgentEntry(self.id)
        vars(own).update(vars(self))
        vars(self).update(vars(twin), id=own.id, notes=own.notes | twin.notes)
        self.touch(own.started_at)
        self.touch(own.seen_at)
        self.worked_at = max(own.worked_at or 0, twin.worked_at or 0) or None
        self.endings = ()
        for at, status, reason, late in (*own.endings, *twin.endings):
            self.end(status, at, reason, late=late)

    # What follows from the facts alone. Whatever depends on the clock is in `snapshot`.

    @property
    def status(self) -> str:
        return self.endings[0][1] if self.endings else RUNNING

    @property
    def finished(self) -> bool:
        return bool(self.endings) and self.endings[0][1] != IDLE

    @property
    def ended_at(self) -> Time:
        if not self.endings:
            return None
        at, status, _, late = self.endings[0]
        if at == UNTIMED:
            return self.seen_at
        # A restart reports agents that died long ago. They ended when they were last seen.
        if self.seen_at and (late or (at - self.seen_at > ABANDONED_AFTER and (status != COMPLETED or self.replied))):
            return min(at, self.seen_at)
        return at

    @property
    def in_flight(self) -> list[Call]:
        return [call for call in self.calls if not call[3]]


def count_todos(items: Iterable[tuple[str, str]]) -> Todos | None:
    """Progress through (step, status) pairs."""
    steps = [(step, status) for step, status in items if status not in ("deleted", "cancelled")]
    done = sum(status in ("completed", "done") for _, status in steps)
    current = next((step[:LONGEST_TEXT] for step, status in steps if status == "in_progress"), None)
    return (done, len(steps), current or None) if steps else None
