"""The figures side by side, with sidecar's against the best peer's."""

from collections.abc import Mapping

from bench.markdown import table
from bench.peers.measuring import Figures

OURS = "sidecar"
_NOT_MEASURED = "–"
# Each row's label, field and format.
_ROWS = (
    ("Recall p50, ms", "recall_p50_ms", ",.1f"),
    ("Recall p95, ms", "recall_p95_ms", ",.1f"),
    ("Record p50, ms", "record_p50_ms", ",.1f"),
    ("Spawn to `initialize`, daemon running, ms", "warm_start_ms", ",.0f"),
    ("Spawn to `initialize`, nothing running, ms", "start_ms", ",.0f"),
    ("Spawn to the first recall by meaning, ms", "first_recall_ms", ",.0f"),
    ("hit@5", "hit5", ".3f"),
    ("MRR@10", "mrr", ".3f"),
    ("Resident, all processes, MB", "resident_mb", ",.0f"),
    ("`tools/list`, characters", "tools_chars", ","),
    ("Ten hits, characters", "hits_chars", ",.0f"),
)
_SCORES = ("hit5", "mrr")


def comparison(size: int, systems: Mapping[str, Figures | None]) -> str:
    """A ratio over 1 is in sidecar's favour, and so is a score's difference over 0."""
    rows = []
    for label, field, form in _ROWS:
        values = {name: _value(figures, field) for name, figures in systems.items() if figures}
        cells = [format(values[name], form) if name in values else _NOT_MEASURED for name in systems]
        ours = values.pop(OURS, None)
        if ours is None or not values:
            lead = _NOT_MEASURED
        elif field in _SCORES:
            lead = f"{ours - max(values.values()):+.3f}"
        else:
            lead = f"{min(values.values()) / ours:.1f}×"
        rows.append([label, *cells, lead])
    return table([f"{size:,} memories", *systems, "Lead over the best peer"], rows)


def _value(figures: Figures, field: str) -> float:
    value: float | None = getattr(figures, field)
    return figures.start_ms if value is None else value  # With no daemon, every start is alike.
