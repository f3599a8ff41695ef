"""The model-labelled pairs."""

from pathlib import Path
from typing import Literal

import msgspec

FOLDER = Path(__file__).parent


class Pair(msgspec.Struct, frozen=True):
    earlier: str
    later: str
    label: Literal["reversal", "restatement", "both"]


def read_pairs(half: str) -> list[Pair]:
    return msgspec.json.Decoder(Pair).decode_lines((FOLDER / f"{half}.jsonl").read_bytes())
