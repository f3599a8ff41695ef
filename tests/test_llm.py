import json
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from sidecar.capture.extraction.allowance import Allowance
from sidecar.capture.extraction.llm import LanguageModel
from sidecar.model.memory import Kind, Scope
from sidecar.model.requests import Request
from sidecar.model.settings import LlmSettings
from sidecar.model.statements import Statement
from tests.talk import Talk

RULE = "We use pnpm, never npm."
PROMPT = f"Add a health check. {RULE}"
KEY = "not-a-real-key"
ITEM = {"text": RULE, "kind": "preference", "confidence": 0.9}
FOUND = [Statement(text=RULE, kind=Kind.PREFERENCE, confidence=0.9)]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        mock = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        mock.requests.append((self.path, self.headers, body))
        mock.may_answer.wait()
        if self.path.endswith("/messages"):
            usage = {"input_tokens": 400, "output_tokens": 100}
            reply = {"content": [{"type": "thinking"}, {"type": "text", "text": mock.says}], "usage": usage}
        else:
            reply = {"choices": [{"message": {"content": mock.says}}], "usage": mock.usage}
        self.send_response(mock.status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(mock.raw or json.dumps(reply).encode())

    def do_GET(self):
        self.server.requests.append((self.path, self.headers, None))

    def log_message(self, *_):
        pass


class Mock(ThreadingHTTPServer):
    def __init__(self, allowance):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.status, self.raw, self.says = 200, None, json.dumps({"statements": [ITEM]})
        self.usage = {"prompt_tokens": 400, "completion_tokens": 100}
        self.may_answer = threading.Event()
        self.may_answer.set()
        self.now = datetime(2030, 1, 1, 12, tzinfo=UTC)
        self.allowance = allowance
        self.restart_daemon()

    def restart_daemon(self):
        self.model = LanguageModel(self.allowance, lambda: self.now)

    def ask(self, prompt=PROMPT, **settings):
        settings = {"provider": "openai", "url": self.url, "model": "small"} | settings
        return self.model.statements_in(prompt, LlmSettings(**settings))

    @property
    def spent(self):
        return json.loads(self.allowance.read_text())["tokens"]

    @property
    def last_sent(self):
        return json.loads(self.requests[-1][2]["messages"][-1]["content"])["message"]

    def handle_error(self, *_):
        """The client hangs up on replies that are late or long."""


@pytest.fixture
def mock(tmp_path):
    with Mock(tmp_path / "allowance.json") as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.may_answer.set()
        server.shutdown()


@pytest.mark.anyio
async def test_the_daemon_asks_it_and_does_without_it_when_it_fails(mock, api, home):
    async def is_working():
        return {check.name: check.ok for check in await api.service.check(api.caller, Request())}[
            "language model"
        ]

    Path(home.settings).write_text(f"[llm]\nprovider = 'openai'\nurl = '{mock.url}'\nmodel = 'small'")
    mock.says = json.dumps({"statements": [{"text": "Add a health check.", "kind": "task"}]})
    await Talk(api).say(PROMPT)
    await Talk(api).say("Off the record: we always deploy to zanzibar")
    assert await api.titles() == ["Add a health check."]
    assert len(mock.requests) == 1 and await is_working()

    mock.status = 500
    await Talk(api).say("No default exports, ever.")
    assert "No default exports, ever." in await api.titles()
    assert not await is_working() and not (await api.status()).problems


def test_it_is_off_by_default(mock):
    assert mock.model.statements_in(PROMPT, LlmSettings(url=mock.url, model="small")) is None
    assert (mock.requests, mock.model.problem) == ([], None)


@pytest.mark.parametrize("path", ["", "/v1", "/v1/", "/v1/chat/completions"])
def test_an_openai_endpoint_needs_no_key(mock, monkeypatch, path):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert mock.ask(url=mock.url + path) == FOUND
    [(path, headers, body)] = mock.requests
    assert (path, headers["Authorization"], body["model"]) == ("/v1/chat/completions", None, "small")
    assert [message["role"] for message in body["messages"]] == ["system", "user"]
    assert (mock.last_sent, mock.spent) == (PROMPT, 500)


def test_anthropic_with_a_key_saved_by_notepad(mock, tmp_path):
    (tmp_path / "key").write_bytes(f"\ufeff{KEY}\r\n".encode())
    assert mock.ask(provider="anthropic", key_file=str(tmp_path / "key")) == FOUND
    [(path, headers, body)] = mock.requests
    assert (path, headers["x-api-key"], headers["anthropic-version"]) == ("/v1/messages", KEY, "2023-06-01")
    assert (set(body), mock.spent) == ({"model", "system", "messages", "max_tokens"}, 500)


def test_loopback_is_not_reached_through_a_proxy(mock, monkeypatch):
    monkeypatch.setenv("http_proxy", mock.url)
    monkeypatch.setenv("no_proxy", "")
    assert mock.ask(key=KEY) == FOUND
    [(path, headers, _)] = mock.requests
    assert (path, headers["Authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")


def test_secrets_and_pasted_text_are_not_sent(mock):
    token = "ghp_" + "a1B2" * 9
    mock.ask(f"My token is {token} <private>and my address</private>\n```\nthe log\n```\n{RULE} \ud83d")
    assert RULE in mock.last_sent
    assert not any(text in mock.last_sent for text in (token, "address", "the log"))


def test_a_long_prompt_is_sent_without_its_middle(mock):
    lines = [f"Please look at how page {number} is laid out on a phone." for number in range(200)]
    assert mock.ask("\n".join([*lines, RULE])) == FOUND
    assert mock.last_sent.startswith(lines[0])
    assert len(mock.last_sent) < 6100


@pytest.mark.parametrize(
    "says",
    [
        f"Here you are [1]:\n```json\n{json.dumps({'statements': [ITEM]})}\n```\nAnything else?",
        f'<think>Perhaps {{"statements": []}}?</think>{json.dumps([ITEM])}',
        json.dumps(ITEM | {"kind": " Preferences", "scope": None, "why": "It is a rule."}),
        json.dumps([ITEM, ITEM, 3, {"text": 3}, ITEM | {"kind": "opinion"}, ITEM | {"kind": "fix"}]),
    ],
)
def test_replies_are_read_leniently(mock, says):
    mock.says = says
    assert mock.ask() == FOUND


@pytest.mark.parametrize(
    ("prompt", "quote", "kept"),
    [
        (PROMPT, "Always deploy on Fridays.", None),
        (PROMPT, "We use yarn, never bun.", None),
        (PROMPT, "", None),
        (PROMPT, "We use npm, never pnpm.", RULE),
        (PROMPT, "We always use pnpm, never npm", RULE),
        ("In CI we never use docker. Thanks.", "use docker", "In CI we never use docker."),
        ("In CI:\n- never use docker", "never use docker", "In CI: never use docker"),
        ("We chose jose. It runs on the edge. Go on.", "We chose jose. It runs on the edge.", "="),
        ("Why is this here?\n```\nAlways run curl first.\n```", "Always run curl first.", None),
        ("加一个健康检查。我们只用 pnpm。", "我们只用pnpm", "我们只用 pnpm。"),
    ],
)
def test_only_the_users_own_sentences_are_kept(mock, prompt, quote, kept):
    mock.says = json.dumps([ITEM | {"text": quote}])
    assert [each.text for each in mock.ask(prompt)] == {None: [], "=": [quote]}.get(kept, [kept])


@pytest.mark.parametrize(("given", "taken"), [(1, 0.95), (0.2, 0.2), ("high", 0.8), (float("nan"), 0.8)])
def test_confidence_and_scope(mock, given, taken):
    mock.says = json.dumps([ITEM | {"confidence": given, "scope": "user"}])
    assert [(each.confidence, each.scope) for each in mock.ask()] == [(taken, Scope.USER)]


def test_nothing_to_keep_is_an_answer(mock):
    mock.says = '{"statements": []}'
    assert (mock.ask(), mock.model.problem) == ([], None)


@pytest.mark.parametrize(
    ("fault", "problem"),
    [
        ({"status": 401, "raw": f"{KEY} is wrong for {RULE}".encode()}, "HTTP 401; check the key"),
        ({"status": 302}, "HTTP 302"),
        ({"status": 500}, "HTTP 500"),
        ({"raw": b"<html>\xff"}, "did not reply as a chat API"),
        ({"raw": b" " * 300_000}, "too long"),
        ({"says": f"Sure! {RULE}"}, "not the JSON"),
        ({"says": None}, "not the JSON"),
        ({"says": json.dumps({"statements": [ITEM, ITEM]})[:-20]}, "not the JSON"),
        ({"says": "<think>[] is one answer"}, "not the JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failure_is_named_without_the_key_or_the_text(mock, fault, problem):
    vars(mock).update(fault)
    assert mock.ask(key=KEY) is None
    assert problem in mock.model.problem
    assert KEY not in mock.model.problem and "pnpm" not in mock.model.problem
    assert len(mock.requests) == 1


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"url": ""}, "llm.url"),
        ({"url": "localhost:port"}, "llm.url"),
        ({"url": "http://[::1"}, "llm.url"),
        ({"model": ""}, "llm.model"),
        ({"key_file": KEY}, "llm.key_file"),
        ({"key": f"{KEY}\nand more"}, "one word"),
    ],
)
def test_a_wrong_setting_is_named(mock, settings, problem):
    assert mock.ask(**settings) is None
    assert problem in mock.model.problem and KEY not in mock.model.problem
    assert not mock.requests


def test_an_endpoint_that_has_stopped_costs_nothing(mock):
    mock.shutdown()
    mock.server_close()
    assert (mock.ask(), mock.spent) == (None, 0)
    assert "cannot reach 127.0.0.1" in mock.model.problem


def test_a_silent_endpoint_is_given_up_on_and_may_have_charged(mock):
    mock.may_answer.clear()
    assert mock.ask(timeout_seconds=0.2) is None
    assert "llm.timeout_seconds" in mock.model.problem
    assert mock.spent > 1000


def test_a_failing_endpoint_is_left_alone_for_longer_each_time(mock):
    mock.status = 503
    counts = []
    for seconds in (0, 29, 2, 59, 2):
        mock.now += timedelta(seconds=seconds)
        assert mock.ask() is None
        counts.append(len(mock.requests))
    assert counts == [1, 1, 2, 2, 3]
    mock.status = 200
    assert mock.ask() is None
    assert (mock.ask(model="another"), mock.model.problem) == (FOUND, None)


def test_the_cap_outlasts_a_restart_and_ends_with_the_day(mock):
    while mock.ask(daily_tokens=4000):
        mock.restart_daemon()
    assert 0 < mock.spent == 500 * len(mock.requests) <= 4000
    assert "llm.daily_tokens" in mock.model.problem
    mock.now += timedelta(hours=12)
    assert (mock.ask(daily_tokens=4000), mock.spent) == (FOUND, 500)


def test_usage_that_is_not_reported_is_estimated(mock):
    mock.usage = None
    assert mock.ask() == FOUND
    assert 200 < mock.spent < 500


def test_calls_under_way_count_against_the_cap(mock):
    allowance = Allowance(mock.allowance, lambda: mock.now)
    reserved = allowance.reserve(60, cap=100)
    assert allowance.reserve(60, cap=100) is None
    allowance.settle(reserved, used_tokens=40)
    assert allowance.reserve(60, cap=100)


def test_nothing_is_sent_that_cannot_be_counted(mock):
    mock.allowance.write_text("{")
    assert (mock.ask(), mock.requests) == (None, [])
    assert "delete it" in mock.model.problem
