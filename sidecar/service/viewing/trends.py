"""Growth and use, counted by day. Every call blocks."""

from collections.abc import Iterable
from datetime import datetime, time, timedelta, timezone

import numpy as np
from numpy.typing import ArrayLike

from sidecar.model import requests
from sidecar.model.insights import Day, Trends
from sidecar.model.memory import Kind
from sidecar.model.times import DAY_US, to_microseconds
from sidecar.service.workspace import Workspace


def trends(workspace: Workspace, request: requests.Trends, now: datetime) -> Trends:
    zone = timezone(timedelta(minutes=request.utc_offset))
    first = now.astimezone(zone).date() - timedelta(days=request.days - 1)
    start = datetime.combine(first, time.min, zone)

    def by_day(every: Iterable[ArrayLike]) -> list[int]:
        """First, how many came before the first day."""
        times = np.concatenate([np.asarray(some, np.int64) for some in every])
        days = ((times - to_microseconds(start)) // DAY_US + 1).clip(0, request.days)
        return list(np.bincount(days, minlength=request.days + 1).tolist())

    stores = workspace.stores
    births = [store.catalog.births() for store in stores]
    learned = {kind: by_day(some[kind] for some in births) for kind in Kind}
    totals = np.cumsum(np.sum(list(learned.values()), axis=0)).tolist()
    used = by_day(store.uses.since(start) for store in stores)
    return Trends(
        days=[
            Day(
                date=first + timedelta(days=day - 1),
                learned={kind: counts[day] for kind, counts in learned.items() if counts[day]},
                total=totals[day],
                used=used[day],
            )
            for day in range(1, request.days + 1)
        ]
    )
