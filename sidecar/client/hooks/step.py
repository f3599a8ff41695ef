"""The one event type onto which every agent's hooks are mapped. Hooks import it only for annotations."""

from collections.abc import Mapping
from typing import Any, Literal, Protocol, TypedDict

TERMINAL = "terminal"
"""The agent of `sidecar run`."""
GUEST = "guest"
"""The subagent for a program's prompts that are not the user's own words."""

Payload = Mapping[str, Any]
StepType = Literal[
    "start",
    "prompt",
    "before_tool",
    "after_tool",
    "subagent_start",
    "subagent_stop",
    "compact",
    "task_done",
    "notification",
    "stop",
    "end",
]


class Edit(TypedDict):
    """One stretch of a file, before and after."""

    file: str
    old: str
    new: str


class Step(TypedDict, total=False):
    """Something that happened in a conversation. Whatever the agent does not tell is left out."""

    type: StepType
    session: str
    folder: str
    subagent: str
    """Set within a subagent, whose prompts are not the user's words and whose context is its own."""
    text: str
    """The prompt, the closing message, the finished task or the notice."""
    is_resumed: bool
    """At a start: the model still has the conversation so far, with its brief."""
    tool: str
    command: str
    """The line that a shell tool runs."""
    output: str
    failed: bool
    """After a tool. Left out if the agent does not say, or the command was interrupted or still runs."""
    started: float
    """When a person's command began. Files written since are its own output."""
    files: list[str]
    """Those that the tool reads or writes, absolute or relative to the folder."""
    writes: bool
    edits: list[Edit]
    call: Payload
    """The arguments with which `memory_coordinate` is about to be called. They tell whose call that is."""
    hears: bool
    """Whether context given in reply reaches the model."""
    can_refuse: bool
    """Whether a reply can turn the tool call back."""

    # Added once the adapter has read the payload.
    id: str
    time: float
    deadline: float
    """When the hook stops waiting for the daemon."""
    project: str
    """Overrides the folder in finding the project, as `SIDECAR_PROJECT` does."""
    agent: str
    via: str
    """Which entry ran the hook. One agent may run both its own and Claude Code's."""
    is_private: bool
    clone: str
    """For a spooled step, whose worktree may be gone by the time that it is read."""
    shown: list[str]
    """The memories that the hook gave without the daemon."""


class Rule(TypedDict):
    line: str
    bans: list[list[str]]


class Answer(TypedDict):
    """What the daemon, or else the snapshot, has to say to a step."""

    context: str
    rules: list[Rule]
    """For the guard, if the step runs a command."""
    refuses: bool
    refusal: str
    """Why an edit is turned back: another has leased the file."""
    problem: str


class Adapter(Protocol):
    """A module in `agents`."""

    def read(self, payload: Payload, event: str) -> Step | None:
        """None for what is of no interest. `event` is the command's argument, and may be empty."""

    def write(self, payload: Payload, event: str, context: str, refusal: str) -> Payload | str | None:
        """What to print. Either text may be empty, and is unless the step allowed it."""
