"""A step of a conversation: what a hook tells, and the event that is kept of it.

`client/hooks/step.py` says what the fields that a hook sends mean.
"""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import replace

_STORED_CHARS = 2000


class StepType(StrEnum):
    START = "start"
    PROMPT = "prompt"
    BEFORE_TOOL = "before_tool"
    AFTER_TOOL = "after_tool"
    SUBAGENT_START = "subagent_start"
    SUBAGENT_STOP = "subagent_stop"
    COMPACT = "compact"
    TASK_DONE = "task_done"
    NOTIFICATION = "notification"
    STOP = "stop"
    END = "end"


SUMMARIZED_AT = frozenset({StepType.STOP, StepType.COMPACT, StepType.END})


class Edit(Struct, frozen=True):
    file: str
    old: str
    new: str


class Step(Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: Annotated[str, Meta(pattern=r"^[0-9a-f]{1,64}\Z")]
    type: StepType
    time: Annotated[datetime, Meta(tz=True)]
    agent: str = ""
    session: str = ""
    subagent: str = ""
    text: str = ""
    is_resumed: bool = False
    tool: str = ""
    command: str = ""
    output: str = ""
    failed: bool | None = None
    files: tuple[str, ...] = ()
    writes: bool = False
    shown: tuple[str, ...] = ()
    batch: tuple[str, int] | None = None
    """For a program's step: a hash of all that were sent with it, and its place among them."""

    # These are never stored.
    folder: str = ""
    project: str = ""
    clone: str = ""
    is_private: bool = False
    via: str = ""
    edits: tuple[Edit, ...] = ()
    started: float = 0
    deadline: float = 0
    hears: bool = False
    can_refuse: bool = False
    call: dict[str, Any] | None = None

    # These are added as it is stored.
    job: str = ""
    """The command, if it is one of the project's, spelled so that runs of it compare equal."""
    follows_edit: bool = False
    memories: tuple[str, ...] = ()
    """Those that it made or repeated."""

    def as_stored(self) -> "Step":
        passing = ("folder", "project", "clone", "via", "edits", "started", "deadline", "hears", "can_refuse")
        blank = Step(id=self.id, type=self.type, time=self.time)
        cleared = {name: getattr(blank, name) for name in passing}
        return replace(self, text=self.text[:_STORED_CHARS], session=self.conversation, **cleared)

    @property
    def is_users_prompt(self) -> bool:
        return self.type is StepType.PROMPT and not self.subagent

    @property
    def only_looks(self) -> bool:
        """It reads or searches, and so can teach nothing."""
        return self.type is StepType.AFTER_TOOL and not (self.writes or self.command or self.is_private)

    @property
    def place(self) -> tuple[str, str]:
        return self.folder, self.project

    @property
    def conversation(self) -> str:
        """An agent that names no session has one conversation in each folder."""
        return self.session or f"{self.agent} {self.folder}"
