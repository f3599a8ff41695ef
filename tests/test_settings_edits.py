"""Adding sidecar to a settings file's bytes and taking it out again, with no copy of the original."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.settings_files import (
    CONTINUE_FILES,
    EMPTY_SAMPLES,
    GOOSE_FILES,
    JSON_FILES,
    OWN_ENTRY_SAMPLES,
    SAMPLES,
    TOML_FILES,
    added,
    edits_of,
    removed,
    saved_on_windows,
)


@pytest.mark.parametrize("save", [str.encode, saved_on_windows])
def test_removal_undoes_adding_without_copying_the_original(save):
    for name, text in SAMPLES:
        assert removed(edits_of(name), added(edits_of(name), save(text)), None) == save(text)
    for name, text in EMPTY_SAMPLES[3:] + OWN_ENTRY_SAMPLES:
        assert removed(edits_of(name), added(edits_of(name), save(text)), save(text)) == save(text)


@pytest.mark.parametrize(
    ("name", "texts"),
    [("gemini", JSON_FILES), ("codex", TOML_FILES), ("goose", GOOSE_FILES), ("continue", CONTINUE_FILES)],
    ids=["json", "toml", "yaml-table", "yaml-list"],
)
def test_any_file_survives_a_round_trip_with_no_original(name, texts):
    @settings(max_examples=15)
    @given(texts, st.sampled_from([str.encode, saved_on_windows]), st.sampled_from(["", "\n", "\n\n"]))
    def check(text, save, ending):
        before = save(text.rstrip("\n") + ending)
        connected = added(edits_of(name), before)
        assert added(edits_of(name), connected) == connected
        assert removed(edits_of(name), connected, None) == before

    check()
