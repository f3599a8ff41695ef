"""One question to a language model, over OpenAI's or Anthropic's API.

An endpoint's errors may quote the key or the text, so none of their words are passed on.
"""

import http.client
import ipaddress
import queue
import threading
import time
import urllib.error
import urllib.request
from pathlib import Path
from urllib.parse import urlsplit

import msgspec

from sidecar.client.reading import read_at_most
from sidecar.model.errors import InvalidInput, ModelUnavailable
from sidecar.model.settings import LlmSettings
from sidecar.model.text import decode_file

_MAX_REPLY_BYTES = 256_000
_ADVICE = {
    400: "check `llm.model` and `llm.provider`",
    401: "check the key",
    403: "check the key",
    404: "check `llm.url` and `llm.model`",
    429: "its rate limit or quota is used up",
}


class TurnedAway(ModelUnavailable):
    """The model never saw the question, which therefore cost nothing."""


class Answer(msgspec.Struct, frozen=True):
    text: str
    tokens: int
    """Sent and received, or 0 if the endpoint does not say."""


class _Block(msgspec.Struct):
    text: str = ""


class _Message(msgspec.Struct):
    content: str | list[_Block] | None = None


class _Choice(msgspec.Struct):
    message: _Message


class _Reply(_Message):
    """Of either API."""

    choices: list[_Choice] = []
    usage: dict[str, object] | None = None


class Endpoint:
    def __init__(self, settings: LlmSettings) -> None:
        if not settings.model:
            raise InvalidInput("`llm.model` is not set")
        self._settings = settings
        self._is_anthropic = settings.provider == "anthropic"
        self._url, self._host = _address(settings)
        self._key = _key(settings)

    def ask(self, instructions: str, text: str, *, max_tokens: int) -> Answer:
        request = self._request(instructions, text, max_tokens)
        seconds = self._settings.timeout_seconds
        # A socket's timeout bounds each read, but not their sum, nor looking up the host.
        outcome: queue.SimpleQueue[bytes | ModelUnavailable] = queue.SimpleQueue()
        threading.Thread(target=lambda: outcome.put(self._post(request, seconds)), daemon=True).start()
        try:
            body = outcome.get(timeout=seconds)
        except queue.Empty:
            body = self._lateness()
        if isinstance(body, ModelUnavailable):
            raise body
        try:
            reply = msgspec.json.decode(body, type=_Reply)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise ModelUnavailable(f"{self._host} did not reply as a chat API; check `llm.url`") from None
        content = (reply.choices[0].message.content if reply.choices else reply.content) or ""
        names = ("input", "output") if self._is_anthropic else ("prompt", "completion")
        counts = [(reply.usage or {}).get(f"{name}_tokens") for name in names]
        return Answer(
            content if isinstance(content, str) else "".join(block.text for block in content),
            sum(count for count in counts if isinstance(count, int) and 0 < count < 2**32),
        )

    def _request(self, instructions: str, text: str, max_tokens: int) -> urllib.request.Request:
        headers = {"Content-Type": "application/json", "User-Agent": "sidecar"}
        messages = [{"role": "user", "content": text}]
        body: dict[str, object] = {"model": self._settings.model, "messages": messages}
        if self._is_anthropic:
            headers |= {"anthropic-version": "2023-06-01"} | ({"x-api-key": self._key} if self._key else {})
            body |= {"system": instructions, "max_tokens": max_tokens}
        else:
            headers |= {"Authorization": f"Bearer {self._key}"} if self._key else {}
            messages.insert(0, {"role": "system", "content": instructions})
            # OpenAI's own reasoning models refuse the two fields that other servers go by.
            if self._host.endswith((".openai.com", ".openai.azure.com")):
                body |= {"max_completion_tokens": max_tokens}
            else:
                body |= {"max_tokens": max_tokens, "temperature": 0}
        return urllib.request.Request(self._url, msgspec.json.encode(body), headers)

    def _post(self, request: urllib.request.Request, seconds: float) -> bytes | ModelUnavailable:
        deadline = time.monotonic() + seconds
        # Put together by hand, since the usual opener follows redirects, and takes the key along.
        opener = urllib.request.OpenerDirector()
        opener.add_handler(urllib.request.ProxyHandler({} if _is_loopback(self._host) else None))
        opener.add_handler(urllib.request.HTTPHandler())
        opener.add_handler(urllib.request.HTTPSHandler())
        opener.add_handler(urllib.request.UnknownHandler())
        try:
            with opener.open(request, timeout=seconds) as response:
                if (status := response.status) != 200:
                    advice = "set `llm.url` to where it leads" if 300 <= status < 400 else _ADVICE.get(status)
                    return TurnedAway(f"{self._host} answered HTTP {status}; {advice or 'see its log'}")
                body = b""
                while chunk := response.read1(65_536):
                    body += chunk
                    if len(body) > _MAX_REPLY_BYTES:
                        return ModelUnavailable(f"the reply from {self._host} was too long")
                    if time.monotonic() > deadline:
                        return self._lateness()
                return body
        except TimeoutError:
            return self._lateness()
        except urllib.error.URLError as error:
            cause = getattr(error.reason, "strerror", None) or "no connection"
            return TurnedAway(f"cannot reach {self._host}: {cause}; check `llm.url`")
        except (OSError, ValueError, http.client.HTTPException):
            return ModelUnavailable(f"the exchange with {self._host} broke off; check `llm.url`")

    def _lateness(self) -> ModelUnavailable:
        seconds = self._settings.timeout_seconds
        return ModelUnavailable(f"{self._host} took over {seconds:g} s; raise `llm.timeout_seconds`")


def _address(settings: LlmSettings) -> tuple[str, str]:
    """The URL to post to, and its host."""
    is_anthropic = settings.provider == "anthropic"
    try:
        url = urlsplit(settings.url.strip() or ("https://api.anthropic.com" if is_anthropic else ""))
        is_valid = url.scheme in ("http", "https") and url.port != 0 and url.username is None
    except ValueError:
        is_valid = False
    if not is_valid or not url.hostname:
        raise InvalidInput("`llm.url` must be like http://localhost:11434/v1, with no user or password")
    action = "/messages" if is_anthropic else "/chat/completions"
    base = url.path.rstrip("/").removesuffix(action)
    if not base or (is_anthropic and not base.endswith("/v1")):
        base += "/v1"
    return url._replace(path=base + action).geturl(), url.hostname


def _key(settings: LlmSettings) -> str:
    key = settings.key.strip()
    if settings.key_file:
        try:
            path = Path(settings.key_file).expanduser()
            if not path.is_absolute() or not path.is_file():
                raise InvalidInput("`llm.key_file` must be the full path of a file that exists")
            key = decode_file(read_at_most(path)).strip()
        except (OSError, RuntimeError):
            raise InvalidInput("`llm.key_file` cannot be read") from None
    if not all("!" <= char <= "~" for char in key):
        raise InvalidInput("the key must be one word of ASCII, with nothing else in its file")
    return key


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return f".{host}".endswith(".localhost")
    return address.is_loopback or address.is_unspecified
