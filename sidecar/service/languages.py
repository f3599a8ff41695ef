"""Whether the memories are in a language that the embedding model was not made for."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from sidecar.embed.encoder import Encoder
from sidecar.service.bank import Bank

_SAMPLE = 60
_SAMPLE_CHARS = 400
_FOREIGN_SHARE = 0.2
_CODE = re.compile(
    r"```.*?(?:```|\Z)|`[^`\n]*`|\"[^\"\n]*\"|[!-~]*(?:[/_@=\\]|[a-z]\.[a-z])[!-~]*", re.DOTALL
)
_WORD = re.compile(r"[A-Za-zÀ-ÖØ-öø-ɏḀ-ỿ]+|[^\W\d_A-Za-zÀ-ɏ]{1,3}")
_ENGLISH = frozenset(
    """
    the of and to is are was were be been it its this that with for from on by not we you they when if as at
    or but has have should must never always use uses add fix after before because instead
    """.split()  # noqa: SIM905
)
# The commonest words of German, Dutch, the Romance and Nordic languages, Polish, Czech, Turkish, Finnish
# and Indonesian, less those that English or its programmers have too.
_FOREIGN = frozenset(
    """
    der das und ist nicht ein eine einen mit von zu den dem im auf wir wird werden sind bei beim nach aus
    oder wenn kein keine nie immer statt weil zum zur vor die einer einem nur auch noch muss soll kann sich
    wie als bitte jetzt durch sie ich het een niet voor zijn wordt naar ook geen bij el los las una que por
    para con es en se la de al como pero nunca siempre cuando porque lo y su sus sin este esta desde hay
    debe solo le les un une des du est pas pour dans avec sur nous sont au aux et ne qui ce cette ces
    toujours jamais doit lors um uma com da na ao em sem sempre quando il di che della nel sono gli dei mai
    och att inte som og ikke til av det er med ett jest jak dla przez je ze bir ve bu ile ja ei kun ovat
    yang dan untuk dengan tidak dari ini itu ke
    """.split()  # noqa: SIM905
)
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


def is_not_english(text: str) -> bool:
    """Code, quotations and names say nothing of the language around them."""
    words = _WORD.findall(_CODE.sub(" ", text[:_SAMPLE_CHARS]))
    english = sum(word.lower() in _ENGLISH for word in words)
    foreign = sum(
        word in _FOREIGN or not (word.isascii() or word.istitle()) or (not place and word.lower() in _FOREIGN)
        for place, word in enumerate(words)
    )
    return foreign > english and foreign * 7 >= len(words)


def _sample(bank: Bank) -> Iterator[str]:
    """The newest as well as some of every age, because years of commits would drown what is said today."""
    keys = np.flatnonzero(bank.store.catalog.live())
    chosen = {*keys[-_SAMPLE:].tolist(), *keys[:: len(keys) // _SAMPLE + 1].tolist()}
    return (memory.text for _, memory in bank.store.read(chosen))


def _translates(encoder: Encoder) -> bool:
    cosines = [encoder.encode_query(english) @ encoder.encode(other) for english, other in _TRANSLATIONS]
    return bool((np.mean(cosines) - encoder.baseline) / (1 - encoder.baseline) > _TRANSLATION_LIKENESS)
