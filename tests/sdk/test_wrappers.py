"""The real `openai` and `anthropic` packages, a mock provider and a real daemon."""

import copy

import pytest

from sidecar.model.text import count_tokens
from sidecar.sdk import InvalidInput, wrap_openai
from tests.sdk.chats import (
    APIS,
    BUILT_IN_CALLS,
    BUILT_IN_LINES,
    SYSTEM,
    Chat,
    arguments,
    call,
    final_of,
    new_client,
    plain,
    resource,
    system_in,
    text_in,
    user,
    wrapped,
)
from tests.sdk.shop import RULE

each_api = pytest.mark.parametrize("api", APIS)


@pytest.fixture
def api():
    return "chat"


@pytest.fixture
def wrap(api, shop, provider):
    return lambda **options: wrapped(api, plain(api, provider.url), **options)


@each_api
@pytest.mark.parametrize("streams", [False, True])
def test_a_conversation_is_briefed_and_captured_once(api, streams, wrap, shop, provider, word):
    chat = Chat(api, wrap(), streams=streams)
    chat.ask(f"Why does {word} fail?", call("bash", command="pytest -q"))
    late = shop.call("record", text=f"Indent {word} with tabs", kind="style")
    chat.give("E   KeyError: 'cents'\n1 failed", call("read_file", path="cart.py"))
    chat.give("total = 1", call("weather", city="Oslo"))
    chat.give("rain", "say A key is missing.")
    chat.ask("And now?", "say All is well.")
    shop.call("forget", ids=late["id"])

    *first_turn, second_turn = map(system_in, provider.requests)
    assert len(set(first_turn)) == 1
    assert first_turn[0].startswith(f"{SYSTEM}\n\n<sidecar-memory>") and RULE in first_turn[0]
    assert "with tabs" not in first_turn[0] and "with tabs" in second_turn
    assert shop.replays(word) == [
        [
            f"prompt: Why does {word} fail?",
            "tool: bash pytest -q failed",
            "tool: read_file cart.py",
            "tool: weather",
            "reply: A key is missing.",
            "prompt: And now?",
            "reply: All is well.",
        ]
    ]


@each_api
@pytest.mark.anyio
async def test_an_async_client(api, shop, provider, word):
    async with wrapped(api, new_client(api, provider.url, "Async")) as client:
        calls = resource(api, client)
        await calls.create(**arguments(api, "say Whole.", [user(f"{word} whole")]))
        async with calls.stream(**arguments(api, "say By a helper.", [user(f"{word} helper")])) as stream:
            await final_of(api, stream)
        given = arguments(api, "hold Begun and unheard.", [user(f"{word} abandoned")])
        async with await calls.create(**given, stream=True) as stream:
            async for event in stream:
                if text_in(api, event):
                    break
        async with calls.with_streaming_response.create(**arguments(api, "say Raw.", [user(word)])) as raw:
            await raw.parse()
    assert [RULE in system_in(request) for request in provider.requests] == [True] * 4
    assert [replay[1:] for replay in shop.replays(word)] == [
        ["reply: Whole."],
        ["reply: By a helper."],
        ["reply: Begun"],
        ["reply: Raw."],
    ]


@each_api
def test_a_stream_is_the_providers_own_and_is_not_held_back(api, wrap, shop, provider, word):
    stream = resource(api, wrap()).create(**arguments(api, "hold One two.", [user(word)]), stream=True)
    assert type(stream).__name__ == "Stream"
    heard = []
    for text in filter(None, (text_in(api, event) for event in stream)):
        heard.append(text)
        provider.release()
    assert heard == ["One ", "two."]
    assert shop.replays(word) == [[f"prompt: {word}", "reply: One two."]]


@each_api
@pytest.mark.parametrize("ending", ["closed", "dropped", "cut"])
def test_a_stream_that_ends_early_keeps_what_was_said(api, ending, wrap, shop, word):
    move = "cut Begun and lost." if ending == "cut" else "hold Begun and lost."
    stream = resource(api, wrap()).create(**arguments(api, move, [user(word)]), stream=True)
    while not text_in(api, next(stream)):
        pass
    if ending == "closed":
        stream.close()
    elif ending == "dropped":
        del stream
    else:
        with pytest.raises(Exception, match="Connection") as raised:
            list(stream)
        assert raised.typename == "APIConnectionError"
    assert shop.replays(word) == [[f"prompt: {word}", "reply: Begun"]]


@each_api
def test_every_way_of_calling_is_heard(api, wrap, shop, provider, word):
    client = wrapped(api, wrap()).with_options(timeout=30)
    assert type(client) is type(plain(api, provider.url))
    raw = resource(api, client.with_raw_response).create(**arguments(api, "say Raw.", [user(f"{word} 1")]))
    assert raw.headers["x-request-id"] == "request-1" and "Raw." in raw.parse().to_json()
    given = arguments(api, "say By lines.", [user(f"{word} 2")])
    with resource(api, client).with_streaming_response.create(**given, stream=True) as response:
        assert any("lines." in line for line in response.iter_lines())
    resource(api, client).parse(**arguments(api, "say Parsed.", [user(f"{word} 3")]))
    assert [system_in(request).count(RULE) for request in provider.requests] == [1, 1, 1]
    assert [replay[1:] for replay in shop.replays(word)] == [
        ["reply: Raw."],
        ["reply: By lines."],
        ["reply: Parsed."],
    ]


@each_api
def test_the_providers_error_passes_through_and_a_retry_adds_nothing(api, wrap, shop, provider, word):
    chat = Chat(api, wrap().with_options(max_retries=1))
    with pytest.raises(Exception, match="the provider's own words") as raised:
        chat.ask(word, "fail 500")
    assert raised.typename == "InternalServerError"
    chat.send("say At last.")
    assert [system_in(request).count(RULE) for request in provider.requests] == [1, 1, 1]
    assert shop.replays(word) == [[f"prompt: {word}", "reply: At last."]]


@pytest.mark.parametrize("api", ["messages"])
def test_the_callers_blocks_stay_as_they_are(wrap, shop, provider, word):
    system = [{"type": "text", "text": SYSTEM, "cache_control": {"type": "ephemeral"}}]
    messages = [user([{"type": "text", "text": word}])]
    before = copy.deepcopy([system, messages])
    wrap().messages.create(model="say Yes.", max_tokens=9, system=iter(system), messages=iter(messages))
    wrap().beta.messages.create(model="say Yes.", max_tokens=9, system=system, messages=messages)
    for sent in provider.requests:
        assert [system, messages] == before == [sent["system"][:1], sent["messages"]]
        assert RULE in sent["system"][1]["text"]
    assert shop.replays(word) == [[f"prompt: {word}", "reply: Yes."]] * 2


def test_the_brief_has_what_bears_on_the_prompt_within_the_budget(wrap, shop, provider, word):
    shop.call("record", text=f"The {word} invoices are rounded by the ledger service", kind="note")
    prompt = f"How are {word} invoices rounded?"
    for asked, options in [(prompt, {}), ("Hello", {}), (prompt, {"budget": 60})]:
        wrap(capture=False, **options).chat.completions.create(model="say So.", messages=[user(asked)])
    assert provider.requests[0]["messages"][1:] == [user(prompt)]
    relevant, unrelated, short = map(system_in, provider.requests)
    assert "ledger" in relevant.partition("## Relevant")[2] and "## Relevant" not in unrelated
    assert count_tokens(short) <= 60 < count_tokens(relevant)
    assert shop.replays(word) == []


def test_the_original_client_and_other_calls_are_left_alone(wrap, shop, provider, word):
    wrap().embeddings.with_raw_response.create(model="say", input=word, encoding_format="float")
    plain("chat", provider.url).chat.completions.create(model="say Plain.", messages=[user(word)])
    wrap(recall=False).chat.completions.create(model="say Unbriefed.", messages=[user(word)])
    assert "sidecar-memory" not in str(provider.requests)
    assert shop.replays(word) == [[f"prompt: {word}", "reply: Unbriefed."]]


def test_conversations_that_begin_alike_are_kept_apart(api, wrap, shop, word):
    client = wrap()
    chats = {"tea": Chat(api, client), "jam": Chat(api, client)}
    for prompt in (word, "Some {}", "Go on", "More {}"):
        for name, chat in chats.items():
            chat.ask(prompt.format(name), "say Yes.")
            del chat.history[:-4]
    assert sorted(replay[::2] for replay in shop.replays(word)) == [
        [f"prompt: {text}" for text in (word, f"Some {name}", "Go on", f"More {name}")]
        for name in ("jam", "tea")
    ]


def test_shared_examples_do_not_join_conversations_but_a_name_does(wrap, shop, word):
    examples = [user("Good or bad: rain"), {"role": "assistant", "content": "Bad"}]
    for name, thing in [(None, "fog"), (None, "hail"), (word, "sleet"), (word, "smog")]:
        messages = [*examples, user(f"Good or bad: {word} {thing}")]
        wrap(conversation=name).chat.completions.create(model="say Bad", messages=messages)
    assert [len(replay) for replay in shop.replays(word)] == [2, 2, 4]


def test_a_turn_met_halfway_with_its_instructions_in_the_input(wrap, shop, provider, word):
    history = [{"role": "developer", "content": SYSTEM}, user(word), *BUILT_IN_CALLS]
    wrap().responses.create(model="say Patched.", input=history)
    assert "instructions" not in provider.requests[0]
    assert provider.requests[0]["input"][0]["content"].startswith(f"{SYSTEM}\n\n<sidecar-memory>")
    assert shop.replays(word) == [[f"prompt: {word}", *BUILT_IN_LINES, "reply: Patched."]]


@pytest.mark.parametrize("api", ["responses"])
def test_history_that_the_provider_keeps(wrap, shop, provider, word):
    create = wrap().responses.create
    stream = create(model=call("shell", command=["bash", "-lc", "pytest"]), input=word, stream=True)
    first = next(event.response for event in stream if event.type == "response.completed")
    ran = '{"exit_code": 1, "stderr": "TypeError: no cents"}'
    result = {"type": "function_call_output", "call_id": first.output[0].call_id, "output": ran}
    second = create(model="say It fails.", input=[result], previous_response_id=first.id)
    create(model="say No.", input="Sure?", previous_response_id=second.id)
    assert [RULE in request["instructions"] for request in provider.requests] == [True] * 3
    assert shop.replays(word) == [
        [f"prompt: {word}", "tool: shell pytest failed", "reply: It fails.", "prompt: Sure?", "reply: No."]
    ]
    assert shop.timelines(word)[0][1]["output"] == "TypeError: no cents"


@pytest.mark.parametrize("api", ["messages"])
@pytest.mark.parametrize("streams", [False, True])
def test_a_tool_runner_whose_thread_the_provider_keeps(streams, wrap, shop, provider, word):
    from anthropic import beta_tool

    @beta_tool
    def bash(command: str):
        """Runs a command."""
        return "1 passed"

    given = arguments("messages", call("bash", command="pytest"), [user(word)])
    wrap().beta.messages.tool_runner(**given, tools=[bash], max_iterations=3, stream=streams).until_done()
    assert RULE in provider.requests[0]["system"]
    assert [(sent["thread"]["type"], "system" in sent) for sent in provider.requests[1:]] == [
        ("continue", False)
    ] * 2
    assert shop.replays(word) == [[f"prompt: {word}", "tool: bash pytest", "tool: bash pytest"]]


@pytest.mark.parametrize("api", ["messages"])
def test_a_fix_is_learned_from_tool_calls(api, wrap, shop, word):
    chat = Chat(api, wrap())
    chat.ask(f"Mend {word}", call("bash", command="pytest tests/cart"))
    edit = {"command": "str_replace", "path": "cart.py", "old_str": "total = 1", "new_str": "total = 100"}
    chat.give(f"E   ValueError: {word} is not cents\n1 failed", call("str_replace_based_edit_tool", **edit))
    (shop.folder / "cart.py").write_text("total = 100\n")
    chat.give("Edited.", call("bash", command="pytest tests/cart"))
    chat.give("1 passed", "say Mended.")
    assert "tool: str_replace_based_edit_tool cart.py writes" in shop.replays(word)[0]
    [fix] = [memory for memory in shop.memories(kind="fix") if word in memory["text"]]
    assert "+total = 100" in fix["text"]


@pytest.mark.parametrize("trusted", [True, False])
def test_only_a_trusted_prompt_sets_a_rule(api, trusted, wrap, shop, word):
    Chat(api, wrap(trusted=trusted)).ask(f"Remember this: never deploy {word} on Fridays", "say Noted.")
    kept = [memory for memory in shop.memories() if word in memory["text"]]
    assert ("user" in [memory["source"] for memory in kept]) if trusted else not kept
    for memory in kept:
        shop.call("forget", ids=memory["id"])


@pytest.mark.parametrize("trusted", [True, False])
def test_what_is_private_is_kept_out(api, trusted, wrap, shop, word):
    chat = Chat(api, wrap(trusted=trusted))
    chat.ask(f"{word} <private>my salary</private> ghp_{'a1B2' * 9}", "say A <private>large</private> sum.")
    chat.ask("Off the record, I am leaving", call("bash", command="pytest leaving"))
    chat.give("1 passed", "say Sorry that you are leaving.")
    shop.call("pause")
    try:
        chat.ask("Said while paused", "say Heard while paused.")
    finally:
        shop.call("resume")
    chat.ask("Back to work", "say Good.")
    [replay] = shop.replays(word)
    assert replay[0].startswith(f"prompt: {word} [private] [") and "ghp_" not in replay[0]
    assert replay[1:] == ["reply: A [private] sum.", "prompt: Back to work", "reply: Good."]


@pytest.mark.parametrize(
    ("options", "problem"),
    [({"budget": 3}, "`budget` must be"), ({"conversation": ""}, "`conversation` must")],
)
def test_a_wrong_option_is_refused_at_once(wrap, options, problem):
    with pytest.raises(InvalidInput, match=problem):
        wrap(**options)


def test_another_providers_client_is_refused(provider):
    with pytest.raises(InvalidInput, match="from the openai package, not Anthropic"):
        wrap_openai(plain("messages", provider.url))
