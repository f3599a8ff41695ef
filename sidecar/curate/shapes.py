"""The shape of some code as hashed runs of tokens, and a small sample by which to know it again."""

import heapq
from collections.abc import Iterable, Sequence
from functools import lru_cache
from zlib import crc32

_RUN = 3
_SAMPLES = 32
_DIGITS = 6

Shape = frozenset[int]


def shape_of(tokens: Sequence[str]) -> Shape:
    runs = {" ".join(tokens[start : start + _RUN]) for start in range(max(1, len(tokens) - _RUN + 1))}
    return frozenset(crc32(run.encode(errors="replace")) % 16**_DIGITS for run in runs if run)


def sketch_of(shape: Shape) -> str:
    return "".join(f"{sample:0{_DIGITS}x}" for sample in heapq.nsmallest(_SAMPLES, shape))


def share_kept(sketch: str, shape: Iterable[int]) -> float:
    """How much of the sketched code is in this code, from 0 to 1. What was added does not count."""
    samples = _samples_in(sketch)
    return len(samples.intersection(shape)) / len(samples) if samples else 1.0


def is_distinctive(sketch: str) -> bool:
    """Whether there is so much of it that other code is unlikely to look the same by chance."""
    return len(sketch) >= 8 * _DIGITS


@lru_cache(maxsize=16)
def _samples_in(sketch: str) -> Shape:
    return frozenset(int(sketch[start : start + _DIGITS], 16) for start in range(0, len(sketch), _DIGITS))
