"""The model-labelled pairs."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec

from sidecar.curate.pairs.reading import read

FOLDER = Path(__file__).parent
_SAME_SUBJECT = 0.4


class Pair(msgspec.Struct, frozen=True):
    earlier: str
    later: str
    label: Literal["reversal", "restatement", "both"]


def read_pairs(half: str) -> list[Pair]:
    return msgspec.json.Decoder(Pair).decode_lines((FOLDER / f"{half}.jsonl").read_bytes())


def strangers_of(pairs: Sequence[Pair]) -> list[Pair]:
    """Each later text with the closest earlier one on another subject, as a new memory's neighbours are."""
    keys = [read(pair.earlier).keys for pair in pairs]
    holders = defaultdict(list)
    for place, held in enumerate(keys):
        for key in held:
            holders[key].append(place)
    strangers = []
    for pair in pairs:
        later = read(pair.later).keys
        shared = Counter(place for key in sorted(later) for place in holders[key])
        others = (
            pairs[place].earlier
            for place, count in shared.most_common(20)
            if count <= _SAME_SUBJECT * len(keys[place] | later) and pairs[place].earlier != pair.earlier
        )
        strangers += [Pair(earlier, pair.later, "both") for earlier in [next(others, "")] if earlier]
    return strangers
