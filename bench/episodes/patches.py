"""Applying an episode's patch, a burst of keystrokes at a time."""

import re
from collections.abc import Iterator

_BURST_END = "¦"


def stages(text: str, patch: str) -> Iterator[str]:
    """The text after each burst. The last has the whole patch applied."""
    # With a line break on both sides, a hunk matches whole lines only.
    text = "\n" + text
    for hunk in re.split(r"^@@\n", patch, flags=re.MULTILINE):
        old, new = _side(hunk, without="+"), _side(hunk, without="-")
        if old == "\n":
            before, after = text[:-1], ""
        elif text.count(old) == 1:
            before, _, after = text.partition(old)
        else:
            raise ValueError(f"this must occur once, not {text.count(old)} times:{old}")
        *bursts, last = new.split(_BURST_END)
        beyond_cursor = next(last[at:] for at in range(len(last)) if old.endswith(last[at:]))
        for burst in bursts:
            before += burst
            yield (before + beyond_cursor + after)[1:]
        text = before + last + after
    yield text[1:]


def _side(hunk: str, *, without: str) -> str:
    return "\n" + "".join(f"{line[1:]}\n" for line in hunk.splitlines() if not line.startswith(without))
