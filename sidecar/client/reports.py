"""A language server's current diagnostics, which it may report in parts."""

from typing import Any

_FIELDS = ("range", "severity", "code", "source", "message")
_MAX_DIAGNOSTICS = 20_000


class Reports:
    """For each file, the last list from each provider: what is pushed, and each kind that is pulled.

    Past a limit, the files that were reported longest ago are forgotten.
    """

    def __init__(self) -> None:
        self._files: dict[str, dict[object, list[Any]]] = {}
        self._count = 0

    def replace(self, uri: str, provider: object, diagnostics: list[Any]) -> None:
        lists = self._files.pop(uri, {})
        self._count += len(diagnostics) - len(lists.pop(provider, ()))
        while self._count > _MAX_DIAGNOSTICS and self._files:
            self._count -= sum(map(len, self._files.pop(next(iter(self._files))).values()))
        if diagnostics:
            lists[provider] = [_essentials(diagnostic) for diagnostic in diagnostics]
        if lists:
            self._files[uri] = lists

    def union(self, uri: str) -> list[Any]:
        lists = list(self._files.get(uri, {}).values())
        if len(lists) == 1:
            return lists[0]
        return list({repr(diagnostic): diagnostic for listed in lists for diagnostic in listed}.values())


def _essentials(diagnostic: object) -> object:
    """What cannot be read is kept as it is: a shorter list would pass for a fix."""
    if not isinstance(diagnostic, dict):
        return diagnostic
    return {name: diagnostic[name] for name in _FIELDS if name in diagnostic}
