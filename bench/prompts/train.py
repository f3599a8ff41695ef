"""Fit extraction's classifier to the prompts in `training`, and write its weights into the package."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import cycle

import msgspec
import numpy as np

from bench.encoding import load_encoder
from bench.prompts.examples import Example, training_examples
from sidecar.capture.extraction.classifier import KINDS, PROBE, STEP, WEIGHTS_FILE, Floats, Weights, can_embed
from sidecar.capture.extraction.features import Features, features_of
from sidecar.capture.extraction.sentences import is_request, pieces_of
from sidecar.embed.encoder import Encoder

_FEWEST_USES = 2
_LOOSENESS = 2.5
# The embedding's length beside the features, which decides how much the fit leans on it.
_EMBEDDING_SCALE = 1.3
_LAYOUTS = {
    "English": ("{remark}\n{request}", "{request}. {remark}", "{request}, {remark}"),
    "Chinese": ("{remark}\n{request}", "{request}。{remark}", "{request}，{remark}"),
}


class Row(msgspec.Struct, frozen=True):
    text: str
    features: Features
    column: int


def main() -> None:
    encoder = load_encoder()
    examples = training_examples()
    rows = [*labelled_rows(examples), *_beside_requests(examples)]
    weights = _fit(rows, encoder)
    np.savez_compressed(WEIGHTS_FILE, **msgspec.structs.asdict(weights))
    print(f"{len(rows)} pieces, {len(weights.keys)} features, {WEIGHTS_FILE.stat().st_size // 1000} kB")


def labelled_rows(examples: Sequence[Example]) -> list[Row]:
    return [row for example in examples for row in _rows_of(example)]


def known_keys(rows: Sequence[Row]) -> list[int]:
    uses = Counter(key for row in rows for key in row.features)
    return sorted(key for key, count in uses.items() if count >= _FEWEST_USES)


def _beside_requests(examples: Sequence[Example]) -> Iterator[Row]:
    """Some lone remarks again, each before or after a request, which changes nothing about their worth.

    Most statements were written alone, so the fit would otherwise learn that one beside a request is none.
    """
    for language, layouts in _LAYOUTS.items():
        lone = [one for one in examples if one.language == language and len(pieces_of(one.prompt)) == 1]
        requests = [one.prompt.rstrip(".。") for one in lone if not one.keep and is_request(one.prompt)]
        remarks = [one for one in lone if not is_request(one.prompt)][::2]
        for remark, request, layout in zip(remarks, cycle(requests), cycle(layouts)):
            prompt = layout.format(remark=remark.prompt, request=request)
            yield from (row for row in _rows_of(Example(prompt, remark.keep)) if row.text == remark.prompt)


def _rows_of(example: Example) -> Iterator[Row]:
    """A statement's label goes to the piece in which it starts. Later pieces and headings teach nothing."""
    pieces = pieces_of(example.prompt)
    for piece, features in zip(pieces, features_of(pieces), strict=True):
        if piece.text.endswith((":", "：")):
            continue
        text = piece.text.rstrip(".,;，。；")
        starts = [
            label for label in example.keep if label.says[:20] in piece.text or label.says.startswith(text)
        ]
        if starts:
            yield Row(piece.text, features, KINDS.index(starts[0].kind))
        elif not any(text in label.says for label in example.keep):
            yield Row(piece.text, features, len(KINDS))


def _fit(rows: Sequence[Row], encoder: Encoder) -> Weights:
    # Imported here because the tests use the rest of this module, and these take over a second.
    from scipy import sparse
    from sklearn.linear_model import LogisticRegression
    from threadpoolctl import threadpool_limits

    keys = known_keys(rows)
    places = {key: place for place, key in enumerate(keys)}
    cells = [
        (value, number, places[key])
        for number, row in enumerate(rows)
        for key, value in row.features.items()
        if key in places
    ]
    values, *positions = zip(*cells, strict=True)
    table = sparse.csr_matrix((values, positions), shape=(len(rows), len(keys)))
    columns = np.array([row.column for row in rows])
    readable = [number for number, row in enumerate(rows) if can_embed(row.text)]
    vectors = np.zeros((len(rows), encoder.dimensions))
    vectors[readable] = [encoder.encode(rows[number].text) * _EMBEDDING_SCALE for number in readable]

    def solve(inputs: sparse.csr_matrix) -> Floats:
        with threadpool_limits(1):
            model = LogisticRegression(C=_LOOSENESS, fit_intercept=False, max_iter=500).fit(inputs, columns)
        return np.asarray(model.coef_.T, np.float32)

    both = solve(sparse.hstack([table, vectors], format="csr"))
    alone, beside = (
        np.rint(part / STEP).clip(-127, 127).astype(np.int8) for part in (solve(table), both[: len(keys)])
    )
    return Weights(
        keys=np.array(keys, np.uint32),
        alone=alone,
        beside=beside,
        embedding=both[len(keys) :] * _EMBEDDING_SCALE,
        probe=encoder.encode(PROBE),
    )


if __name__ == "__main__":
    main()
