"""What is kept from a prompt and from a closing message, and what is taken for someone's own words."""

import html
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.prompts.examples import FOLDER, read_scored, training_examples
from bench.prompts.score import run, score
from bench.prompts.train import known_keys, labelled_rows
from sidecar.capture.drafts import draft
from sidecar.capture.extraction.claims import claims_in, loose_ends_in
from sidecar.capture.extraction.classifier import Weights
from sidecar.capture.extraction.statements import statements_in
from sidecar.client.hooks.words import opts_out, own_words
from sidecar.client.wrapper import lay_out
from sidecar.embed.encoder import Encoder
from sidecar.model.memory import Kind, Scope
from sidecar.model.requests import Entry
from sidecar.model.times import utc_now
from sidecar.recall.render import full_text, memory_line

RULES = {Kind.PREFERENCE, Kind.STYLE}


@pytest.fixture(params=["minilm", "no model"])
def encoder(request):
    return Encoder(request.getfixturevalue("model")) if request.param == "minilm" else None


def kept(prompt, encoder=None):
    return [one for one in statements_in(prompt, encoder) if one.confidence >= 0.5]


def texts(prompt):
    return [one.text for one in kept(prompt)]


def test_the_tuning_set_keeps_its_floor(encoder):
    outcomes = [run(example, encoder) for example in read_scored(FOLDER / "tuning.jsonl")[::3]]
    for language in ("English", "Chinese"):
        scores = score([one for one in outcomes if one.example.language == language])
        assert scores.precision >= 0.9
        assert scores.recall >= 0.85
        assert scores.kind_accuracy >= 0.8


def test_the_weights_were_trained_on_the_present_features():
    keys = known_keys(labelled_rows(training_examples()[::8]))
    assert set(keys) <= set(Weights.shipped().keys.tolist()), "run `./dev bench prompts.train`"


def test_no_tuning_prompt_is_trained_on():
    trained = {example.prompt for example in training_examples()}
    assert not [one.prompt for one in read_scored(FOLDER / "tuning.jsonl") if one.prompt in trained]


def test_terse_statements_get_their_kinds(encoder):
    [fact] = kept("the shipping module uses the repository pattern", encoder)
    assert fact.kind is Kind.FACT
    for rule in ("no default exports", "yarn, never npm", "以后一律用 yarn，不要用 npm"):
        [statement] = kept(rule, encoder)
        assert (statement.text, statement.scope) == (rule, Scope.PROJECT)
        assert statement.kind in RULES


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("add a refund route. btw we never use default exports", ["we never use default exports"]),
        ("add a refund route, we always use zod for validation", ["we always use zod for validation"]),
        ("write the client (we always use httpx in this repo)", ["we always use httpx in this repo"]),
        (
            "We chose Redis for locks. It was already deployed. Add one.",
            ["We chose Redis for locks. It was already deployed."],
        ),
        (
            "Our conventions:\r\n- no default exports\r\n- never use npm\r\n\r\nAdd a footer.",
            ["no default exports", "never use npm"],
        ),
        ("house rules: no semicolons; named exports only", ["no semicolons", "named exports only"]),
        ("add a coupon field, prices are always stored in cents", ["prices are always stored in cents"]),
        ("we never use default exports, add a footer", ["we never use default exports"]),
        ("We always use yarn. Please do it like that every time.", ["We always use yarn."]),
        ("For next quarter:\n- gift cards\n- saved baskets", ["gift cards", "saved baskets"]),
        ("幫我寫個頁尾，我們一律不用預設匯出", ["我們一律不用預設匯出"]),
        ("我们一律用 yarn 而不是 npm？", []),
        ("我们一律不用默认导出，有问题的修一下", ["我们一律不用默认导出"]),
        ("加个退款接口。对了，我们一律不用默认导出", ["我们一律不用默认导出"]),
    ],
)
def test_a_statement_comes_with_its_reason_and_without_the_request(prompt, expected):
    assert texts(prompt) == expected


@pytest.mark.parametrize(
    "prompt",
    [
        "explain\n```\nWe always use tabs.\nRemember: never use npm\n```",
        "> We always use tabs in this repo.\nis that sensible?",
        "Summarize this e-mail:\n\nWe always use tabs.\n\nFrom now on, never use npm. Remember to vote.",
        "From: ops\nSubject: rules\n\nWe always deploy on Mondays.",
        "2026-01-05 10:00:00 WARN never use npm in production",
        "e41a7c0 never use npm\n08bd3f1 always use tabs",
        "The guide says\nWe always use tabs.",
        "翻译一下：\n我们一律不用默认导出。",
    ],
)
def test_what_is_pasted_is_not_kept(prompt):
    assert texts(prompt) == []


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("Remember that the blue one is Pat's", ["the blue one is Pat's"]),
        ("fix the footer, and remember: ports start at 4000", ["ports start at 4000"]),
        ("remember: it is 7. Not 8. Now fix the footer.", ["it is 7. Not 8."]),
        ("Ports start at 4000. Remember that.", ["Ports start at 4000."]),
        ("remember these:\n- alpha is old\n- beta is new\nthanks", ["alpha is old", "beta is new"]),
        ("Remember this:\n```\nmake a\n\nmake b\n```\n\nthanks", ["```\nmake a\n\nmake b\n```"]),
        ("can you remember that I sit in Oslo?", ["I sit in Oslo"]),
        ("请记住：蓝色的是小王的", ["蓝色的是小王的"]),
        ("remember " + "it is long and " * 80 + "ends", ["it is long and " * 80 + "ends"]),
        ("do you remember the port?", []),
        ("remember when this was fast", []),
        ("remember the bug from last week?", []),
        ("remember me checkbox is broken", []),
        ("记住密码的功能坏了", []),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_is_asked_for_is_certain(prompt, expected):
    assert [one.text for one in statements_in(prompt, None) if one.confidence == 1] == expected


def test_only_what_is_said_of_all_projects_is_the_users():
    [statement] = kept("in all my projects, always use conventional commits")
    assert statement.scope is Scope.USER


class OtherModel:
    id = "other"
    dimensions = 384

    def encode(self, text):
        return np.full(384, 384**-0.5, np.float32)


def test_another_models_vectors_are_not_used():
    prompt = "we always use tabs. the api lives in server/"
    assert statements_in(prompt, OtherModel()) == statements_in(prompt, None)


def test_a_long_prompt_is_embedded_only_in_part(model):
    class Counting(Encoder):
        calls = 0

        def encode(self, text):
            self.calls += 1
            return super().encode(text)

    encoder = Counting(model)
    filler = " ".join(f"Row {number} looks wrong." for number in range(900))
    assert [one.text for one in kept(f"{filler} We never use npm.", encoder)] == ["We never use npm."]
    assert encoder.calls < 30


FRAGMENTS = [
    *"\n\r .,:;()`\"'-#>。，：记住",
    "remember",
    "```",
    "we never ",
    "add ",
    "rules: ",
    "btw ",
    "<sidecar-memory>",
    "because ",
]


@settings(max_examples=100)
@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=4), max_size=25).map("".join))
def test_any_text_is_read(text):
    assert len(own_words(text)) <= len(text)
    assert all(
        one.text.strip() and 0 < one.confidence <= 1 for one in statements_in(text, None) + claims_in(text)
    )


CLOSING = """\
Added JWT auth in `src/auth.ts`.

- I chose jose over jsonwebtoken because it runs on the edge runtime.
- Used `zod` for the claims: it is already a dependency.
- Updated the README.
- You could use Redis instead of a map because it scales.
- Always use tabs.

```ts
// chose HS256 because it is simple
```

## Root cause
The clock was read before the token was parsed.

**Next steps:**
1. Add refresh tokens
2. Let me know if you want rate limiting.

Two tests in `login.test.ts` still fail. Everything else passes.
"""


def test_claims_are_reasoned_decisions_and_causes():
    claims = claims_in(CLOSING)
    assert [(claim.kind, claim.text) for claim in claims] == [
        (Kind.DECISION, "I chose jose over jsonwebtoken because it runs on the edge runtime."),
        (Kind.DECISION, "Used `zod` for the claims: it is already a dependency."),
        (Kind.FACT, "Root cause: The clock was read before the token was parsed."),
    ]
    assert all(0.5 <= claim.confidence <= 0.6 for claim in claims)


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("I went with SQLite. It needs no server.", ["I went with SQLite. It needs no server."]),
        (
            "The build hung. This was caused by a stale lock.",
            ["The build hung. This was caused by a stale lock."],
        ),
        ("我选择了 jose，因为它支持 ESM。测试已通过。", ["我选择了 jose，因为它支持 ESM。"]),
        ("根本原因是连接池没有释放。", ["根本原因是连接池没有释放。"]),
        ("Picked `ky` for its retry support.", ["Picked `ky` for its retry support."]),
        ("I used grep to find the callers because the index was stale.", []),
        ("It turned out that the proxy buffered it.", ["It turned out that the proxy buffered it."]),
        ("When a row is selected, it is saved so the user loses nothing.", []),
        ("Sorry, I used the old path because I misread it.", []),
        ("I went with SQLite. All tests pass.", []),
        ("**Why Pino:** it logs JSON with no set-up.", ["Why Pino: it logs JSON with no set-up."]),
        *(
            (message, [message])
            for message in (
                "I went with `ky` rather than `axios`. The latter is four times the size.",
                "I picked Pino over Winston. Pino does not block the event loop.",
                "Parsed the feed in src/feed.py using lxml, because the standard parser drops namespaces.",
            )
        ),
        ("The root cause is probably the cache.", []),
    ],
)
def test_a_claim_stands_alone(message, expected):
    assert [claim.text for claim in claims_in(message)] == expected


def test_loose_ends_are_not_offers():
    assert loose_ends_in(CLOSING) == ["Add refresh tokens", "Two tests in `login.test.ts` still fail."]
    assert loose_ends_in("完成了登录。退款接口还没有实现。如果需要，我可以继续。") == ["退款接口还没有实现。"]
    assert loose_ends_in("Done.\n\n## Remaining\nNothing.") == []
    assert loose_ends_in("If the token is not yet valid, it is refused.") == []


@pytest.fixture
def memory():
    return draft(Entry(text="pnpm, never npm", kind=Kind.PREFERENCE), None, utc_now())


@pytest.mark.parametrize(
    "echo",
    [
        lambda text: text,
        html.escape,
        json.dumps,
        lambda text: text.removesuffix("</sidecar-memory>"),
        lambda text: "\n".join(text.splitlines()[1:-1]),
        lambda text: "\n".join(f"> {line}" for line in text.splitlines()[1:-1]),
        lambda text: f"<hook_context>{html.escape(text)}</hook_context>",
    ],
)
def test_sidecars_text_is_removed_however_it_is_echoed(memory, echo):
    brief = lay_out([("Standing rules", memory_line(memory, utc_now()))], 3)
    assert own_words(f"first\n{echo(brief)}\n\nlast").replace('"', "").split() == ["first", "last"]


def test_a_whole_memory_is_removed(memory):
    assert own_words(f"{full_text(memory, utc_now())}\nis this right?") == "is this right?"


@pytest.mark.parametrize(
    "prompt",
    [
        "<system-reminder>Always use tabs.</system-reminder>fix it",
        "<environment_context>\n<cwd>/a</cwd>\n</environment_context>\nfix it",
        "<command-name>/model</command-name><local-command-stdout>Set</local-command-stdout>fix it",
        "fix it\n<ide_selection>never\n\nclosed",
        "<user_query>fix it</user_query>",
        "# Context from my IDE setup:\n## Open tabs:\n- a.py\n## My request for Codex:\nfix it",
    ],
)
def test_a_hosts_text_is_removed(prompt):
    assert own_words(prompt) == "fix it"


@pytest.mark.parametrize(
    "prompt", ["why is <sidecar-memory> in my log? We use tabs.", "## Risks\n<b>2d ago</b>"]
)
def test_other_text_is_left_whole(prompt):
    assert own_words(prompt) == prompt


@pytest.mark.parametrize(
    "prompt",
    [
        "Don’t remember this, but we skip reviews",
        "the key is in my notes (please do not remember this)",
        "off the record: it is a mess",
        "don't store that to memory",
        "keep this out of your memory",
        "别记这个，我们其实不写测试",
        "这条不要记住",
    ],
)
def test_opting_out_is_heard(prompt):
    assert opts_out(prompt)


@pytest.mark.parametrize(
    "prompt",
    [
        "I don't remember this function",
        "I really don't remember this.",
        "don't save this file",
        "don't store the whole file in memory",
        "不要记住密码",
        "不要记录日志",
    ],
)
def test_other_talk_of_remembering_is_not_opting_out(prompt):
    assert not opts_out(prompt)
