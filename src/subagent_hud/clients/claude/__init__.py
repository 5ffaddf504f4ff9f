"""Claude Code, from release 1.0 on. Modules for the rarer kinds of agent are imported only when one turns up."""

from __future__ import annotations

import os

from subagent_hud.agents.entry import WORKFLOW
from subagent_hud.clients.base import Client, Source, terminal_size
from subagent_hud.clients.claude import presence, records
from subagent_hud.clients.claude.layout import Layout, winning_status_line
from subagent_hud.fields import moment, number, obj, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from subagent_hud.agents.entry import AgentEntry
    from subagent_hud.agents.map import AgentMap
    from subagent_hud.agents.snapshot import Presence
    from subagent_hud.clients.base import Host
    from subagent_hud.fields import Json
    from subagent_hud.storage.tail import Tail

SKIM_FROM = 40  # lines in a batch; fewer are not worth an import


class Reader(Client):
    name, title, color = "claude", "Claude Code", "yellow"
    skip = b'{"type":"api-request', b'{"type":"file-history-', b'{"type":"tools-used"'

    @classmethod
    def locate(cls, path: str, session_id: str | None) -> Source:
        from subagent_hud.clients.claude.finding import locate

        return locate(path, session_id)

    @classmethod
    def sessions(cls, folder: str | None, since: float = 0) -> Iterator[Source]:
        from subagent_hud.clients.claude.finding import sessions

        return sessions(folder, since)

    @classmethod
    def moved(cls, source: Source) -> Source:
        from subagent_hud.clients.claude.finding import moved

        return moved(source)

    @classmethod
    def is_child(cls, source: Source) -> bool:
        from subagent_hud.clients.claude.finding import may_be_teammate

        return may_be_teammate(source.path)

    @classmethod
    def read_payload(cls, payload: Json) -> Host:
        host = super().read_payload(payload)
        if path := text(payload.get("transcript_path")):
            host.source = Source(cls.name, os.path.abspath(path), Layout(path).id)
        host.persona = text(obj(payload.get("agent")).get("name"))
        for label, key in (("5h", "five_hour"), ("7d", "seven_day")):
            window = obj(obj(payload.get("rate_limits")).get(key))
            if (used := number(window.get("used_percentage"))) is not None:
                host.limits += ((label, used, moment(window.get("resets_at"))),)
        setting = winning_status_line(host.project)
        host.patience = max(number(setting.get("refreshInterval")) or 0, 1)
        if host.width:
            host.width = max(host.width - 4 - 2 * int(number(setting.get("padding")) or 0), 1)
        if lines := terminal_size("LINES"):
            host.rows = max((lines // 2 - 5) // 2, 1)  # the client's own agent panel needs the other half
        return host

    def __init__(self, source: Source, agents: AgentMap, notes: Json, tail: Tail) -> None:
        super().__init__(source, agents, notes, tail)
        self.layout = Layout(source.path)

    def read(self, record: Json, owner: AgentEntry) -> None:
        if owner is self.agents.main and record.get("isSidechain") is True:
            from subagent_hud.clients.claude.strays import inline_owner

            if not (inline := inline_owner(self, record)):
                return
            owner = inline
        records.track(self, decoded := records.Record(record), owner)
        records.coordinate(self, decoded, owner)

    def read_lines(self, lines: list[bytes], owner: AgentEntry) -> None:
        if owner is self.agents.main and (len(lines) >= SKIM_FROM or "held" in self.notes):
            from subagent_hud.clients.claude.skim import skim_main

            skim_main(self, lines)
            self.trim_if_crowded(owner)
        else:
            super().read_lines(lines, owner)

    def log_of(self, entry: AgentEntry) -> str | None:
        notes = entry.notes
        if "path" in notes or "agent" not in notes:
            return notes.get("path") or super().log_of(entry)
        return self.layout.agent_file(notes["agent"], entry.workflow_id) + ".jsonl"

    def follow(self, entry: AgentEntry) -> None:
        if entry.kind == WORKFLOW:
            from subagent_hud.clients.claude.workflows import follow_workflow

            follow_workflow(self, entry)
            return
        if entry is not self.agents.main and not ("log" in entry.notes and "meta" in entry.notes):
            from subagent_hud.clients.claude.agent_files import find_files

            find_files(self, entry)
        if "earlier" in entry.notes and "agent" in entry.notes and "launched" not in entry.notes:
            from subagent_hud.clients.claude.strays import check_earlier_logs

            check_earlier_logs(self, entry)
        super().follow(entry)
        if entry is self.agents.main:
            self.catch_up_main()

    def last_look(self, entry: AgentEntry) -> None:
        if entry.kind == WORKFLOW or entry.team or "log" in entry.notes:
            self.follow(entry)
        elif "agent" in entry.notes and (path := self.log_of(entry)):
            from subagent_hud.clients.claude.skim import skim_agent

            skim_agent(self, path, entry)

    def discover(self) -> None:
        """A reply reaches the disk after its tools start, so an agent's files can precede its launch call."""
        folder = self.layout.subagents
        if self.tail.changed(folder, self.notes, "subagents"):
            from subagent_hud.clients.claude.agent_files import adopt_files

            adopt_files(self, folder)
        if self.tail.changed(f"{folder}/workflows", self.notes, "workflows"):
            from subagent_hud.clients.claude.workflows import adopt_workflows

            adopt_workflows(self)
        if self.notes.get("untied"):
            from subagent_hud.clients.claude.strays import tie_strays

            tie_strays(self)

    def finish_pipe(self) -> None:
        self.catch_up_main()
        super().finish_pipe()

    def conclude(self) -> None:
        if "tasks" in self.notes or any(map(os.path.isdir, self.layout.task_lists)):
            from subagent_hud.clients.claude.tasks import share_out_tasks

            share_out_tasks(self)

    def presence(self, *, probe: bool, calling: bool) -> Presence:
        return presence.read_presence(self, probe=probe, calling=calling)

    def folders(self) -> list[str]:
        layout = self.layout
        runs = [f"{layout.subagents}/workflows/{id}" for id, e in self.agents.entries.items() if e.kind == WORKFLOW]
        return [*super().folders(), layout.folder, layout.subagents, layout.states, *layout.task_lists, *runs]

    def unlaunched(self) -> list[str]:
        entries = [entry for entry in self.agents.entries.values() if "agent" in entry.notes and not entry.workflow_id]
        logs = [self.log_of(entry) for entry in entries if "launched" not in entry.notes]
        logs += [path for id, (path, _) in self.notes.get("strays", {}).items() if id not in self.agents]
        return [path for path in logs if path]

    def catch_up_main(self) -> None:
        """Apply the lines that skimming held back."""
        for record in self.tail.parse(self.notes.pop("held", ())):
            records.track(self, records.Record(record), self.agents.main)
