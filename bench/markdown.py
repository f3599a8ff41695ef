"""Tables to paste into the docs."""

from collections.abc import Iterable, Sequence


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The first column names the rows, and the others hold figures."""
    header, *body = (f"| {' | '.join(cells)} |" for cells in (head, *rows))
    return "\n".join([header, "|---|" + "---:|" * (len(head) - 1), *body])
