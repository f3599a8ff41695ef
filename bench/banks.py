"""An evaluation scope in a bank of this process, for measures that look inside the ranking."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from bench.sets import Item
from sidecar.capture.drafts import draft
from sidecar.embed.encoder import Encoder
from sidecar.model.decoding import decode
from sidecar.model.memory import Memory, Scope, Source
from sidecar.model.requests import Entry
from sidecar.model.times import utc_now
from sidecar.service.bank import Bank


def memory_of(item: Item) -> Memory:
    return draft(decode(item.as_import_line(), Entry), None, utc_now())


@contextmanager
def bank_of(items: Iterable[Item], encoder: Encoder | None, kept: Path | None = None) -> Iterator[Bank]:
    """Sealed and embedded. A folder that is `kept` spares the next run the embedding."""
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Bank(kept or Path(folder), Scope.PROJECT, "bench", utc_now)) as bank,
    ):
        bank.add([list(map(memory_of, items))], Source.IMPORT)
        while bank.tidy(encoder) or bank.embed(encoder):
            pass
        yield bank
