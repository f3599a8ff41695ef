"""What a branch's moves made of each file. A merge that takes one side shows in no commit's own changes."""

from collections.abc import Iterable, Iterator

from sidecar.sync.history import History
from sidecar.sync.ledger import Landing
from sidecar.sync.reflog import Move


def landings_after(
    earlier: dict[bytes, Landing], moves: Iterable[Move], history: History
) -> dict[bytes, Landing]:
    """By place. Moves that built on one another count as one."""
    landings = dict(earlier)
    for move in moves:
        for place, landing in _landings_of(move, history):
            before = landings.get(place)
            is_built_on = before is not None and before.blob == landing.rivals[0]
            landings[place] = _joined(before, landing) if before and is_built_on else landing
    return landings


def _landings_of(move: Move, history: History) -> Iterator[tuple[bytes, Landing]]:
    results = {change.place: (change.old[0], change.new) for change in history.between(move.old, move.new)}
    incoming = history.changes(history.commits([move.other, f"^{move.old}"])) if move.other else []
    brought = {change.place: change.new for change in reversed(incoming)}
    held = history.tree_of(move.new) if brought.keys() - results.keys() else {}
    for place in results.keys() | brought.keys():
        was, blob = results.get(place) or (held.get(place, ""),) * 2
        rivals = (was, brought[place]) if place in brought else (was,)
        yield place, Landing(move.old, move.new, blob, rivals, move.is_chosen, place in brought)


def _joined(first: Landing, then: Landing) -> Landing:
    return Landing(
        first.old,
        then.new,
        then.blob,
        tuple(dict.fromkeys(first.rivals + then.rivals)),
        first.is_chosen or then.is_chosen,
        first.is_contested or then.is_contested,
    )
