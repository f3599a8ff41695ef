"""Importing agents' transcripts. They are read and scrubbed here, which keeps the daemon free for hooks."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sidecar.capture.checkout import find_checkout
from sidecar.capture.transcripts.transcript import Transcript
from sidecar.cli.session import call, read_status
from sidecar.model.errors import InvalidInput, NoProject
from sidecar.model.results import Replayed
from sidecar.model.text import plural

_TIMEOUT_S = 600.0


def import_transcripts(paths: Iterable[Path], project: str | None, *, dry_run: bool) -> Replayed:
    """Oldest first. A file that cannot be read gets a notice. A dry run cannot count memories."""
    place = read_status(project).project
    if place is None:
        raise NoProject("transcripts are imported into a project; run this in one, or give --project")
    checkout = find_checkout(Path(place.root))
    notices: list[str] = []
    transcripts = []
    for path in dict.fromkeys(paths):
        with _noting(path, notices):
            transcripts.append(Transcript(path))
    conversations = known = memories = 0
    for transcript in sorted(transcripts, key=lambda transcript: transcript.header.time):
        with _noting(transcript.path, notices):
            replays = transcript.replays(checkout, dry_run=dry_run)
            parts = [call("replay", replay, Replayed, timeout_s=_TIMEOUT_S) for replay in replays]
            is_new = any(part.conversations for part in parts)
            conversations += is_new
            known += not is_new and any(part.known for part in parts)
            memories += sum(part.memories for part in parts)
            notices += [notice for part in parts for notice in part.notices]
        if transcript.header.is_subagents:
            notices.append(f"{transcript.path} was left out: it is a subagent's, and has no words of yours.")
        if transcript.unreadable:
            notices.append(f"{transcript.path}: {plural(transcript.unreadable, 'line')} could not be read.")
    return Replayed(
        conversations=conversations,
        known=known,
        memories=memories,
        unreadable=sum(transcript.unreadable for transcript in transcripts),
        notices=list(dict.fromkeys(notices)),
    )


@contextmanager
def _noting(path: Path, notices: list[str]) -> Iterator[None]:
    try:
        yield
    except InvalidInput as error:
        notices.append(f"{path} was left out: {error}.")
    except OSError as error:
        if error.filename is None:
            raise  # It is the connection's, not the file's.
        notices.append(f"{path} was left out: {error.strerror}.")
