"""Whether the memories are in a language that the embedding model was not made for."""

from collections.abc import Iterator, Sequence

import numpy as np

from sidecar.embed.encoder import Encoder
from sidecar.model.language import is_not_english
from sidecar.service.bank import Bank

_SAMPLE = 60
_FOREIGN_SHARE = 0.2
_TRANSLATIONS = (
    ("The weather was cold yesterday", "Gestern war das Wetter kalt"),
    ("My children like to read books", "我的孩子喜欢看书"),
)
# From unrelated at 0 to the same at 1. English models score under 0.2, and multilingual ones over 0.6.
_TRANSLATION_LIKENESS = 0.4


def needs_multilingual(banks: Sequence[Bank], encoder: Encoder | None) -> bool:
    is_foreign = [is_not_english(text) for bank in banks for text in _sample(bank)]
    if not is_foreign or np.mean(is_foreign) < _FOREIGN_SHARE:
        return False
    return encoder is None or not _translates(encoder)


def _sample(bank: Bank) -> Iterator[str]:
    """The newest as well as some of every age, because years of commits would drown what is said today."""
    keys = np.flatnonzero(bank.store.catalog.live())
    chosen = {*keys[-_SAMPLE:].tolist(), *keys[:: len(keys) // _SAMPLE + 1].tolist()}
    return (memory.text for _, memory in bank.store.read(chosen))


def _translates(encoder: Encoder) -> bool:
    cosines = [encoder.encode_query(english) @ encoder.encode(other) for english, other in _TRANSLATIONS]
    return bool((np.mean(cosines) - encoder.baseline) / (1 - encoder.baseline) > _TRANSLATION_LIKENESS)
