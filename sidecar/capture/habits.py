"""Commands that keep working, which are worth knowing in the next conversation."""

import re
from collections.abc import Sequence

from sidecar.capture.conversation import suffix_of
from sidecar.client.redaction import PRIVATE, SECRET
from sidecar.model.memory import Kind, Source
from sidecar.model.requests import Entry
from sidecar.model.steps import Step

_PASSES = 3
_MAX_CHARS = 160
_CONFIDENCE = 0.7
_ONE_OFF = re.compile(
    r"\n|`|<<|\$\(|/tmp/|(?:^|&& )(?:curl|wget)\b|\b(?:python[\d.]*|node|ruby|perl|sh|bash) -[cep] "
    # These only ask how things stand.
    r"|^\S+ (?:compose )?(?:ps|ls|list|logs|status|show|info|version|images|inspect"
    r"|get|describe|freeze|why|view)\b"
    r"|^(?:node|npm|pnpm|yarn|bun|python3?|pip3?|ruby|php|docker|java|gcc) -(?:v|V|version)$"
)


def habit_of(job: str) -> Entry | None:
    """The memory that it would be, or None for a command that is no use another day."""
    if len(job) > _MAX_CHARS or _ONE_OFF.search(job) or SECRET in job or PRIVATE in job:
        return None
    return Entry(
        text=f"`{job}` works in this project.", kind=Kind.COMMAND, source=Source.SHELL, confidence=_CONFIDENCE
    )


def keeps_working(runs: Sequence[Step]) -> bool:
    """Whether it has passed several times, and more often than not. Tests fail in the course of work."""
    # The same edits and then the same run are one piece of work, whichever conversation it is played in.
    distinct = {suffix_of(run) if run.follows_edit else run.id: run.failed for run in runs}
    passes = list(distinct.values()).count(False)
    return passes >= _PASSES and 2 * passes >= len(distinct)
