"""When a link syncs by itself: soon after a change here, at intervals, and ever less often while it fails."""

import random

_SETTLE_S = 3.0
_FIRST_RETRY_S = 5.0
_LONGEST_RETRY_S = 900.0


class Schedule:
    """Times are in seconds, on any clock that is never set back."""

    def __init__(self, now: float) -> None:
        self._synced_at = now
        self._changed_at: float | None = None
        self._retry_at: float | None = None
        self._retry_s = _FIRST_RETRY_S

    @property
    def is_backing_off(self) -> bool:
        return self._retry_at is not None

    def is_due(self, now: float, interval_s: float, *, is_behind: bool) -> bool:
        if self._retry_at is not None:
            return now >= self._retry_at
        if is_behind and self._changed_at is None:
            self._changed_at = now
        # Counted from the first of a run of changes, so that a long run does not put it off.
        has_settled = self._changed_at is not None and now >= self._changed_at + _SETTLE_S
        return has_settled or now >= self._synced_at + interval_s

    def succeeded(self, now: float) -> None:
        self._synced_at, self._changed_at, self._retry_at, self._retry_s = now, None, None, _FIRST_RETRY_S

    def failed(self, now: float) -> None:
        # Spread out, so that a team does not come back all at once.
        self._retry_at = now + self._retry_s * random.uniform(0.8, 1)
        self._retry_s = min(2 * self._retry_s, _LONGEST_RETRY_S)
