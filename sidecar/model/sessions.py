"""The text of a conversation's summary: lines that each begin with a label."""

from enum import StrEnum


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


def write_summary(summary: Summary) -> str:
    return "\n".join(f"{label}: {line}" for label in Label for line in summary[label])
