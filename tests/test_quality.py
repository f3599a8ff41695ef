"""A fixed slice of the evaluation sets. Each least score is 0.02 to 0.04 under what the slice gets."""

from statistics import fmean

import pytest

from bench.banks import bank_of
from bench.floor import strangers_to
from bench.quality import scores
from bench.sets import DEFAULT_FOLDER, NOTES, read_set
from sidecar.model.times import utc_now
from sidecar.recall.candidates import Search
from sidecar.recall.search import find
from tests.conftest import real_encoder


def slice_of(name, memories, queries):
    """The first queries of the first scope, among their answers and as many of its first memories as fit."""
    if name != NOTES.name and not (DEFAULT_FOLDER / name).is_dir():
        pytest.skip(f"the evaluation set `{name}` is not beside the project")
    items, every = read_set(DEFAULT_FOLDER / name)
    scope = every[0].scope
    asked = [query for query in every if query.scope == scope and query.relevant][:queries]
    answers = {ref for query in asked for ref in query.relevant}
    own = [item for item in items if item.scope == scope]
    kept = [item for place, item in enumerate(own) if place < memories or item.id in answers]
    return kept, asked, strangers_to(scope, every)[::3]


def rank_of(query, bank, encoder, is_unasked=False):
    hits = find([bank], Search(query.query, 10, now=utc_now(), is_unasked=is_unasked), encoder)
    return query.rank_in(hit.ref for hit in hits)


@pytest.mark.parametrize(
    ("name", "least_hit5", "least_mrr"),
    [("coding", 0.93, 0.85), ("coding-zh", 0.93, 0.88), ("coding-zh-en", 0.89, 0.83)],
)
def test_commits_by_words_alone(name, least_hit5, least_mrr):
    items, queries, _ = slice_of(name, 1000, 150)
    with bank_of(items, None) as bank:
        hit5, _, mrr = scores([rank_of(query, bank, None) for query in queries])
    assert hit5 >= least_hit5 and mrr >= least_mrr, (hit5, mrr)


@pytest.mark.parametrize(
    ("name", "least_hit5", "least_mrr", "least_given"),
    [("notes", 0.9, 0.8, 0.66), ("locomo", 0.77, 0.56, 0.94)],
)
def test_notes_and_conversations_with_the_model_and_the_floor(
    model, name, least_hit5, least_mrr, least_given
):
    items, queries, strangers = slice_of(name, 300, 80)
    encoder = real_encoder()
    with bank_of(items, encoder) as bank:
        ranks = [rank_of(query, bank, encoder) for query in queries]
        firsts = [query for query, rank in zip(queries, ranks, strict=True) if rank == 1]
        given = fmean(bool(rank_of(query, bank, encoder, is_unasked=True)) for query in firsts)
        silent = fmean(not find([bank], Search(one.query, 1, is_unasked=True), encoder) for one in strangers)
    hit5, _, mrr = scores(ranks)
    assert hit5 >= least_hit5
    assert mrr >= least_mrr
    assert given >= least_given
    assert silent >= 0.85
