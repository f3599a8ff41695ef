"""Telling English, and Chinese, from other languages."""

import re

_SAMPLE_CHARS = 400
_HAN = re.compile("[\u3400-\u9fff]")
_KANA = re.compile("[\u3040-\u30ff]")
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


def is_not_english(text: str) -> bool:
    """Code, quotations and names say nothing of the language around them."""
    words = _WORD.findall(_CODE.sub(" ", text[:_SAMPLE_CHARS]))
    english = sum(word.lower() in _ENGLISH for word in words)
    foreign = sum(
        word in _FOREIGN or not (word.isascii() or word.istitle()) or (not place and word.lower() in _FOREIGN)
        for place, word in enumerate(words)
    )
    return foreign > english and foreign * 7 >= len(words)


def without_common_words(text: str) -> str:
    """If it is not English. Two texts in one language share them, whatever they are about."""
    if not is_not_english(text):
        return text
    return " ".join(word for word in text.split() if word.lower() not in _FOREIGN)


def is_english_or_chinese(text: str) -> bool:
    return bool(_HAN.search(text) and not _KANA.search(text)) or not is_not_english(text)
