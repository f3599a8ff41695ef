"""A linear model of whether a piece is worth keeping, and as what. `bench.prompts.train` fits it."""

from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sidecar.capture.extraction.features import Features
from sidecar.embed.encoder import Encoder
from sidecar.model.memory import Kind

Floats = NDArray[np.float32]

KINDS = (Kind.PREFERENCE, Kind.STYLE, Kind.FACT, Kind.DECISION, Kind.COMMAND, Kind.RISK, Kind.TASK)
WEIGHTS_FILE = Path(__file__).with_name("weights.npz")
PROBE = "Release notes are written on the day before each release."
# The features' weights are stored as whole numbers of this, a byte each.
STEP = 1 / 12
_PROBES: dict[str, Floats] = {}
"""The vector for `PROBE`, by model."""


class Weights(Struct, frozen=True, kw_only=True):
    """Each has a column for every one of `KINDS`, and a last for what is not worth keeping."""

    keys: NDArray[np.uint32]
    """The known features, in order."""
    alone: NDArray[np.int8]
    """A row for each key, for use without an embedding."""
    beside: NDArray[np.int8]
    """Likewise, for use with one."""
    embedding: Floats
    probe: Floats
    """The vector for `PROBE`. It knows the model in another file or build, as a hash would not."""

    @classmethod
    @cache
    def shipped(cls) -> Self:
        with np.load(WEIGHTS_FILE) as arrays:
            return cls(**arrays)

    def suit(self, encoder: Encoder) -> bool:
        if encoder.id not in _PROBES:
            _PROBES[encoder.id] = encoder.encode(PROBE)
        return encoder.dimensions == len(self.probe) and float(_PROBES[encoder.id] @ self.probe) > 0.97

    def chances(self, features: Features, vector: Floats | None) -> Floats:
        """Of each of `KINDS`. What they lack of 1 is the chance that the piece is not worth keeping."""
        keys = np.fromiter(features, np.uint32)
        rows = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        values = np.fromiter(features.values(), np.float32) * (self.keys[rows] == keys) * STEP
        scores = (
            values @ self.alone[rows]
            if vector is None
            else values @ self.beside[rows] + vector @ self.embedding
        )
        odds: Floats = np.exp(scores - scores.max())
        return odds[:-1] / float(odds.sum())


def can_embed(text: str) -> bool:
    """The model reads only English."""
    return len(text.encode(errors="replace")) <= len(text) * 1.2


def likeliest_kind(chances: Floats) -> Kind:
    """The two kinds of rule count together, so that a rule is not lost for being a little of each."""
    best = int(chances.argmax())
    return KINDS[int(chances[:2].argmax()) if chances[:2].sum() > chances[best] else best]
