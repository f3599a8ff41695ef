import shlex
import string

from hypothesis import given
from hypothesis import strategies as st

from sidecar.client.hooks.breaches import breaks
from sidecar.client.jobs import job_of, programs_in
from sidecar.client.shell import commands_in, hides_status
from tests.fuzz.damage import ODD_TEXTS, fuzz

WORDS = st.text("a é'\"`$\\(){}<>&|;#*=\n\t", max_size=5)
QUOTINGS = st.sampled_from(
    [
        shlex.quote,
        lambda word: '"' + "".join(f"\\{char}" if char in '"`$\\' else char for char in word) + '"',
        lambda word: (
            "".join(f"\\{char}" if char in string.punctuation else f"'{char}'" for char in word) or "''"
        ),
    ]
)
COMMANDS = st.lists(st.lists(WORDS, max_size=3).map(lambda words: ["make", *words]), min_size=1, max_size=3)
JOINTS = st.sampled_from(
    [";", " && ", "||", " | ", "\n", " & ", " # it's (\n", " >out 2>&1; ", " <<E\n'\nE\n"]
)
WRAPPINGS = st.sampled_from(
    [
        lambda line: f"( {line} )",
        lambda line: f"{{ {line}; }}",
        lambda line: f"A=1 sudo -u me {line}",
        lambda line: f"bash -c {shlex.quote(line)}",
        lambda line: f"if {line}; then A=1; fi",
        lambda line: f'A="$({line})"',
    ]
)
PIECES = (
    *(
        *"'\"`$\\(){}<>&|;#\n =-",
        "<<",
        "$(",
        "$'",
        "case a in ",
        "esac",
        "[[ ",
        "function ",
        "sh -c ",
        "eval ",
    ),
    *("sudo ", "timeout ", "env ", "npm ", "git ", "-C ", "uv run ", "python -m ", "npx ", "cd ", *ODD_TEXTS),
)


@fuzz(60)
@given(COMMANDS, QUOTINGS, JOINTS, st.lists(WRAPPINGS, max_size=3))
def test_commands_are_found_however_they_are_quoted_joined_and_wrapped(commands, quote, joint, wrappings):
    line = joint.join(" ".join(map(quote, words)) for words in commands)
    for wrap in wrappings:
        line = wrap(f"B=1; {line}") if line[0] in "({i" else wrap(line)
    assert commands_in(line) == commands


@fuzz(80)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_nothing_that_follows_a_command_hides_it(rest):
    line = f"yarn add left-pad\n{rest}"
    assert commands_in(line)[0] == ["yarn", "add", "left-pad"] and breaks(line, [["yarn"]])
    assert (type(job_of(rest)), type(programs_in(rest)), type(hides_status(rest))) == (str, str, bool)
