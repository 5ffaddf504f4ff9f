"""What `--json` prints. `render.document` writes it without pydantic, and a test holds the two together."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Status = Literal["running", "waiting", "idle", "completed", "failed", "stopped"]


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra=lambda schema: schema.pop("additionalProperties"))


class Todos(Model):
    done: int
    total: int
    current: str | None


class Session(Model):
    client: str
    id: str | None
    state: Literal["waiting", "working", "blocked", "idle"]
    goal: bool
    todos: Todos | None


class Counts(Model):
    """Of the whole session, including agents that are not listed."""

    total: int
    running: int
    waiting: int
    idle: int
    completed: int
    failed: int
    stopped: int


class Workflow(Model):
    id: str | None
    name: str | None
    phase: str | None
    status: Status


class Agent(Model):
    id: str | None
    parent_id: str | None
    workflow_id: str | None
    team: str | None
    name: str | None
    role: str | None
    type: str
    model: str | None
    description: str | None
    status: Status
    assumed: bool = Field(description="The ending was inferred, not recorded.")
    silent_s: float | None = Field(description="Seconds since the last record of a live agent or its descendants.")
    started_at: datetime | None
    ended_at: datetime | None
    last_tool: str | None
    activity: str | None = Field(description="What it is doing, or how it ended.")
    tools: int | None
    tokens: int | None = Field(description="The size of its latest model call.")
    tokens_total: int | None = Field(description="The sum of its own model calls.")
    todos: Todos | None


class Output(Model):
    """What `subagent-hud --json` prints. Unknown is null."""

    version: Literal[1] = Field(alias="schema")
    session: Session
    counts: Counts
    workflows: list[Workflow]
    agents: list[Agent]
