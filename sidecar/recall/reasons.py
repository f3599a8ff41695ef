"""A hit's score, taken apart for a person to read."""

from collections.abc import Mapping

from sidecar.model.results import Reason
from sidecar.recall.signals import Signals

_LEAST_POINTS = 0.0005
_LABELS = {
    "words": "Rare words",
    "cover": "Share of the query",
    "title": "Title",
    "paths": "Files and tags",
    "around": "Turns around it",
    "asked": "The question before it",
    "meaning": "Meaning",
    "other speaker": "Another speaker",
    "date": "Date",
    "link": "Link in the graph",
    "code": "Lacks the error code",
    "stale": "Stale",
    "at hand": "Work in hand, or repeats",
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
