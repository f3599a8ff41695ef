"""Each memory's grounds, held in RAM: hints and staleness look through them all the time."""

from collections.abc import Iterable

from sidecar.model.grounds import Grounds, Remedy


class GroundsIndex:
    """Safe to read while another thread writes."""

    def __init__(self) -> None:
        self._grounds: dict[str, Grounds] = {}
        self._remedies: dict[str, Remedy] = {}

    def put(self, changes: Iterable[tuple[str, Grounds | None]]) -> None:
        for memory_id, grounds in changes:
            if grounds is None:
                self._grounds.pop(memory_id, None)
            else:
                self._grounds[memory_id] = grounds
            if grounds is None or grounds.remedy is None:
                self._remedies.pop(memory_id, None)
            else:
                self._remedies[memory_id] = grounds.remedy

    def all(self) -> dict[str, Grounds]:
        return self._grounds.copy()

    def remedies(self) -> dict[str, Remedy]:
        return self._remedies.copy()

    def remedies_for(self, signatures: Iterable[str]) -> dict[str, Remedy]:
        """Those of the fixes for any of these errors, by id."""
        wanted = set(signatures)
        return {
            name: remedy
            for name, remedy in self.remedies().items()
            if not wanted.isdisjoint(remedy.signatures)
        }
