"""A hit's score, taken apart for a person to read."""

from collections.abc import Mapping

from sidecar.model.results import Reason
from sidecar.recall.signals import Signals

_LEAST_POINTS = 0.0005
_LABELS = {
    "words": "Has rare words of the query",
    "cover": "Holds much of the query",
    "title": "Its title matches",
    "paths": "Its files or tags match",
    "around": "The turns around it match",
    "asked": "It answers a matching question",
    "meaning": "Close in meaning",
    "other speaker": "Said by someone else",
    "date": "From the time that is named",
    "link": "Linked to a file or name in the query",
    "code": "Lacks the error code",
    "stale": "Its code has changed since",
    "at hand": "Bears on your open files or errors, or keeps recurring",
}


def reasons_for(parts: Signals, combined: float, stages: Mapping[str, float]) -> tuple[Reason, ...]:
    """`parts` share the combined score in proportion. `stages` has the score after each later step."""
    values = {name: float(part[0]) for name, part in parts.items()}
    gains, losses = sum(max(0, v) for v in values.values()), sum(min(0, v) for v in values.values())
    # What speaks against it can outweigh the rest, and yet a little of its score is left.
    whole = max(gains + losses, max(values.values()) / 4)
    points = {
        name: combined * (value if value > 0 else (whole - gains) * value / losses) / whole
        for name, value in values.items()
        if value and whole
    }
    before = combined
    for name, after in stages.items():
        points[name], before = after - before, after
    return tuple(
        Reason(signal=name, label=_LABELS[name], points=round(points[name], 4))
        for name in sorted(points, key=points.__getitem__, reverse=True)
        if abs(points[name]) >= _LEAST_POINTS
    )
