"""The text of a conversation's summary: lines that each begin with a label."""

from collections.abc import Mapping, Sequence
from enum import StrEnum

from sidecar.model.memory import Memory, Source

_FILES_NAMED = 12


class Label(StrEnum):
    AIM = "Aim"
    THEN = "Then"
    FILES = "Files"
    DECISION = "Decision"
    DONE = "Done"
    OUTCOME = "Outcome"
    LOOSE_END = "Loose end"
    FAILING = "Still failing"


Summary = dict[Label, list[str]]


def read_summary(text: str) -> Summary:
    lines = text.split("\n")
    return {
        label: [line.removeprefix(f"{label}: ") for line in lines if line.startswith(f"{label}: ")]
        for label in Label
    }


def is_chat(memory: Memory) -> bool:
    """Whether it sums up a program's conversation that changed no file, and so left no work behind."""
    return memory.source is Source.CONVERSATION and memory.origin is not None and not memory.files


def name_files(files: Sequence[str]) -> str:
    more = f" and {len(files) - _FILES_NAMED} more" if len(files) > _FILES_NAMED else ""
    return ", ".join(files[:_FILES_NAMED]) + more


def summary_of(parts: Mapping[Label, str]) -> str:
    """With one line for each label, from another tool's summary."""
    return write_summary(
        {label: [line] if (line := " ".join(parts.get(label, "").split())) else [] for label in Label}
    )


def write_summary(summary: Summary) -> str:
    return "\n".join(f"{label}: {line}" for label in Label for line in summary[label])
