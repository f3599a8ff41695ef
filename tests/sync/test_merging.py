"""The laws that make devices converge, on histories of edits and merges with clocks that disagree."""

from datetime import UTC, datetime, timedelta
from functools import reduce
from itertools import permutations

from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from sidecar.model.memory import Kind, Memory, Source, State
from sidecar.sync.spaces import merging
from sidecar.sync.spaces.merging import Edition, merge

START = datetime(2026, 1, 1, tzinfo=UTC)
FIRST = Memory(
    id="a000000000",
    title="t",
    text="first",
    kind=Kind.FACT,
    source=Source.USER,
    time=START,
    created=START,
    updated=START,
)
ORIGIN = Edition(merging.edited(None, FIRST, "maker"), FIRST)
DEVICES = st.integers(0, 2)
EDITS = st.sampled_from(
    [
        {"text": "x"},
        {"text": "y"},
        {"text": "z"},
        {"tags": ("a",)},
        {"tags": ("b",)},
        {"pinned": True},
        {"state": State.ARCHIVED},
    ]
)
STEPS = st.lists(
    st.tuples(
        DEVICES,
        st.one_of(EDITS, EDITS, DEVICES, st.sampled_from(["retract"] * 4 + ["forget"])),
        st.integers(-2, 2),
    ),
    max_size=12,
)


def edit(edition, pen, days=0, **changes):
    memory = replace(edition.memory or FIRST, updated=START + timedelta(days=days), **changes)
    pedigree = merging.edited(edition.pedigree, memory, pen)
    return edition if pedigree == edition.pedigree else Edition(pedigree, memory)


def joined(*editions):
    return reduce(lambda one, other: merge(one, other)[0], editions)


def played(steps):
    editions = [ORIGIN] * 3
    for device, step, days in steps:
        edition = editions[device]
        if isinstance(step, int):
            edition = joined(edition, editions[step])
        elif step == "forget":
            edition = Edition(merging.forgotten(edition.pedigree, is_pruned=days > 0))
        elif step == "retract" or edition.pedigree.is_forgotten:
            edition = Edition(merging.retracted(edition.pedigree))
        else:
            edition = edit(edition, f"pen{device}", days, **step)
        editions[device] = edition
    return editions


@given(STEPS)
def test_order_grouping_and_repetition_do_not_matter(steps):
    editions = played(steps)
    result = joined(*editions)
    assert result.is_whole
    for one, two, three in permutations(editions):
        assert joined(one, two, three) == joined(one, joined(two, three), two) == result
    assert all(merge(result, edition) == (result, []) for edition in editions)


@given(STEPS)
def test_both_sides_keep_the_same_lost_edits_and_stamp_nothing_anew(steps):
    one, other, _ = played(steps)
    (merged, lost), (_, lost_there) = merge(one, other), merge(other, one)
    assert lost == lost_there[::-1]
    for edition in (merged, *lost):
        assert (
            not edition.memory or merging.edited(edition.pedigree, edition.memory, "new") == edition.pedigree
        )


def test_an_edit_beats_what_it_saw_whatever_the_clocks_say():
    from_the_future = edit(ORIGIN, "fast", days=3650, text="ahead")
    after = edit(from_the_future, "slow", days=-3650, text="behind")
    assert merge(from_the_future, after) == (after, [])


def test_edits_to_different_parts_both_stand():
    merged, lost = merge(
        edit(ORIGIN, "one", text="reworded"), edit(ORIGIN, "two", 1, pinned=True, tags=("db",))
    )
    assert (merged.memory.text, merged.memory.pinned, merged.memory.tags, lost) == (
        "reworded",
        True,
        ("db",),
        [],
    )


def test_the_same_edit_made_twice_is_no_conflict():
    assert (
        merge(edit(ORIGIN, "one", text="same"), edit(ORIGIN, "two", 1, text="same", source=Source.AGENT))[1]
        == []
    )


def test_each_side_keeps_the_part_that_it_lost():
    one = edit(edit(ORIGIN, "one", 1, text="early"), "one", 4, tags=("late",))
    other = edit(edit(ORIGIN, "two", 2, tags=("early",)), "two", 3, text="late")
    merged, lost = merge(one, other)
    assert [(e.memory.text, e.memory.tags, e.memory.successor) for e in (merged, *lost)] == [
        ("late", ("late",), None),
        ("early", ("late",), FIRST.id),
        ("late", ("early",), FIRST.id),
    ]


def test_an_edit_outlives_a_retraction_that_did_not_know_of_it_but_not_a_forgetting():
    edited = edit(ORIGIN, "one", text="reworded")
    merged, [kept] = merge(edited, Edition(merging.retracted(ORIGIN.pedigree)))
    assert (merged.memory, kept.memory.text, kept.memory.state) == (None, "reworded", State.ACTIVE)
    forgotten = Edition(merging.forgotten(ORIGIN.pedigree, is_pruned=False))
    assert merge(edited, forgotten) == (forgotten, [])
