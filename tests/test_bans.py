"""In the tables in `bans`, a rule stands at the margin, and `>>` parts it from a later one. Under it, `-`
marks a line that is refused and `+` one that is let through. All are model-labelled."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidecar.client.hooks.breaches import breaks
from sidecar.recall.bans import bans_in


def lines_in(table):
    return Path(__file__).with_name("bans").joinpath(f"{table}.txt").read_text("utf-8").splitlines()


def cases(*tables):
    rules = []
    for line in (line for table in tables for line in lines_in(table) if line):
        if line.startswith(" "):
            yield pytest.param(rules, line[6:], line[4] == "-", id=f"{' >> '.join(rules)} {line[4:]}")
        else:
            rules = line.split(" >> ")


@pytest.mark.parametrize(
    ("rules", "line", "is_refused"), list(cases("tools", "actions", "conversational", "chinese", "later"))
)
def test_what_rules_refuse(rules, line, is_refused):
    bans = json.loads(json.dumps(bans_in(rules)))
    assert any(breaks(line, of_rule) for of_rule in bans) == is_refused, bans


@pytest.mark.parametrize("rule", lines_in("forbid-nothing"))
def test_wording_that_forbids_no_command_outright(rule):
    assert bans_in([rule]) == [[]]


def test_each_ban_is_given_with_its_own_rule():
    rules = [
        "never force push",
        "tabs, not spaces",
        "Rules:\r\n- no npm\r\n- no yarn\r\n",
        "In CI:\n- no pip",
    ]
    assert bans_in(rules) == [[["git", "push", "--force"]], [], [["npm"], ["yarn"]], []]


PIECES = (
    "never use run not only or with npm git push to main sudo npx -f --force * ! = ` \" ' , . : §9 不要 用"
)
TEXTS = st.lists(st.sampled_from([*PIECES.split(), "\n", "''"]), max_size=10).map(" ".join)


@given(st.lists(TEXTS, max_size=3), TEXTS)
def test_any_rules_can_be_read_and_none_forbids_what_it_does_not_name(rules, line):
    bans = [ban for of_rule in bans_in(rules) for ban in of_rule]
    assert breaks(line, bans) in (True, False)
    assert not breaks("ls", bans)
