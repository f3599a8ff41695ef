"""The one wrapper around all that a model is given, and a brief's layout in it. Lines come escaped."""

from collections.abc import Iterable, Sequence

RULES = "Standing rules"
# Claude Code shows a model only a preview of anything longer than 10,000 characters.
MAX_CHARS = 10_000
MIN_TOKENS = 50
MAX_TOKENS = 2400
DEFAULT_TOKENS = 2000
_HOW_TO_SEARCH = "; memory_recall searches all"


def wrap(lines: Iterable[str]) -> str:
    return "\n".join(["<sidecar-memory>", *lines, "</sidecar-memory>"])


def unwrap(text: str) -> list[str]:
    return text.split("\n")[1:-1]


def lay_out(lines: Sequence[tuple[str, str]], omitted: int, notices: Sequence[str] = ()) -> str:
    """Each line comes with its heading. With nothing at all to say, the text is empty."""
    text = []
    for heading in dict.fromkeys(heading for heading, _ in lines):
        text += [f"## {heading}", *(line for under, line in lines if under == heading)]
    if omitted:
        memories = "memory" if omitted == 1 else "memories"
        text.append(f"{omitted:,} more {memories} left out{_HOW_TO_SEARCH}.")
    return wrap([*text, *notices]) if text or notices else ""


def without_tools(brief: str) -> str:
    """For a model that has none of sidecar's."""
    return brief.replace(f"{_HOW_TO_SEARCH}.\n", ".\n")
