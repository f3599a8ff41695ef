"""What the person is in the middle of."""

from msgspec import Struct

from sidecar.model.events import Diagnostic


class Focus(Struct, frozen=True, kw_only=True):
    saved: dict[str, float] = {}
    """Recently saved files, the latest first, each with how fresh it is from 0 to 1."""
    errors: dict[str, tuple[Diagnostic, ...]] = {}
    """What the editors show now, by file."""
    fixes: frozenset[str] = frozenset()
    """The ids of fixes for those errors."""

    @property
    def files(self) -> dict[str, float]:
        return self.saved | dict.fromkeys(self.errors, 1.0)
