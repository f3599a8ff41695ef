"""`wrap_openai` and `wrap_anthropic`.

Both packages send every call through their client's `request` method, whichever helper makes it. So a
copy of the client is given a `request` of its own, and all else about it is the provider's.
"""

import copy
import inspect
from collections.abc import Iterable, Mapping
from typing import Any, Protocol, TypeVar

from sidecar.client.wrapper import MIN_TOKENS
from sidecar.model.errors import InvalidInput
from sidecar.sdk.places import Folder, absolute, home_at
from sidecar.sdk.threads import in_thread
from sidecar.sdk.wrappers.apis import chat, messages, responses
from sidecar.sdk.wrappers.courier import Options, quietly
from sidecar.sdk.wrappers.exchange import Exchange
from sidecar.sdk.wrappers.history import Api
from sidecar.sdk.wrappers.listening import listen


class _OpenAI(Protocol):
    @property
    def chat(self) -> object: ...


class _Anthropic(Protocol):
    @property
    def messages(self) -> object: ...


_O = TypeVar("_O", bound=_OpenAI)
_A = TypeVar("_A", bound=_Anthropic)
_C = TypeVar("_C")

_APIS: dict[str, Api] = {"/chat/completions": chat, "/responses": responses, "/v1/messages": messages}
_MAX_NAME_CHARS = 200


def wrap_openai(
    client: _O,
    *,
    project: Folder | None = None,
    conversation: str | None = None,
    recall: bool = True,
    capture: bool = True,
    trusted: bool = True,
    budget: int | None = None,
    home: Folder | None = None,
    timeout: float = 1.0,
) -> _O:
    """A copy of an OpenAI client, sync or async, whose chat completions and responses have a memory.

    Args:
        project: The project's folder. By default `SIDECAR_PROJECT`, or else the working directory.
        conversation: A name for all that goes through the copy. By default each is told by its history.
        recall: Whether to add the brief for the last prompt to each request.
        capture: Whether to learn from prompts, tool calls and replies.
        trusted: Whether the prompts are your own words. If not, they set no rules.
        budget: The most tokens to add. By default the setting `recall.budget_tokens`.
        home: By default `SIDECAR_HOME`, or else `~/.sidecar`.
        timeout: The most seconds for which a request waits for the daemon.
    """
    where = home_at(home).path, absolute(project), conversation
    return _checked(client, "chat", Options("openai", *where, recall, capture, trusted, budget, timeout))


def wrap_anthropic(
    client: _A,
    *,
    project: Folder | None = None,
    conversation: str | None = None,
    recall: bool = True,
    capture: bool = True,
    trusted: bool = True,
    budget: int | None = None,
    home: Folder | None = None,
    timeout: float = 1.0,
) -> _A:
    """A copy of an Anthropic client, sync or async, whose messages have a memory. See `wrap_openai`."""
    where = home_at(home).path, absolute(project), conversation
    return _checked(
        client, "messages", Options("anthropic", *where, recall, capture, trusted, budget, timeout)
    )


def _checked(client: _C, resource: str, options: Options) -> _C:
    kind: Any = type(client)
    if not all(hasattr(client, name) for name in (resource, "request", "copy")):
        raise InvalidInput(f"expected a client from the {options.agent} package, not {kind.__name__}")
    if options.conversation is not None and not 0 < len(options.conversation) <= _MAX_NAME_CHARS:
        raise InvalidInput(f"`conversation` must have from 1 to {_MAX_NAME_CHARS} characters")
    if options.budget is not None and options.budget < MIN_TOKENS:
        raise InvalidInput(
            f"`budget` must be at least {MIN_TOKENS} tokens; to add nothing, pass `recall=False`"
        )
    # The class's own `copy`, which leaves out any earlier wrapping.
    wrapped: _C = _wrapped(kind.copy(client), options)
    return wrapped


def _wrapped(client: Any, options: Options) -> Any:
    kind = type(client)

    def request(cast_to: object, asked: Any, **rest: object) -> object:
        exchange, asked = _open(options, asked)
        if exchange is None:
            return kind.request(client, cast_to, asked, **rest)
        try:
            asked.json_data = exchange.begin(asked.json_data)
            result = kind.request(client, cast_to, asked, **rest)
        except BaseException:
            exchange.finish()
            raise
        if listen(exchange, result):
            exchange.finish()
        return result

    async def request_async(cast_to: object, asked: Any, **rest: object) -> object:
        exchange, asked = _open(options, asked)
        if exchange is None:
            return await kind.request(client, cast_to, asked, **rest)
        try:
            asked.json_data = await in_thread(lambda: exchange.begin(asked.json_data))
            result = await kind.request(client, cast_to, asked, **rest)
            if listen(exchange, result):
                await in_thread(exchange.finish)
        except BaseException:
            exchange.finish()
            raise
        return result

    def with_options(**changes: object) -> object:
        return _wrapped(kind.copy(client, **changes), options)

    client.request = request_async if inspect.iscoroutinefunction(kind.request) else request
    client.copy = client.with_options = with_options
    return client


def _open(options: Options, asked: Any) -> tuple[Exchange | None, Any]:
    """An exchange if this is a request to a model, and the request, as a copy that may be changed."""
    api = _APIS.get(asked.url.partition("?")[0])
    if api is None or asked.method.lower() != "post" or not isinstance(asked.json_data, Mapping):
        return None, asked
    asked = copy.copy(asked)
    asked.json_data = {
        name: _listed(value) if name in ("messages", "input", "system") else value
        for name, value in asked.json_data.items()
    }
    with quietly("reading the request"):
        return Exchange(options, api, asked.json_data), asked
    return None, asked


def _listed(value: object) -> object:
    """Messages may come from a generator, which can be read only once."""
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | Mapping) else value
