"""What every request must pass, and what every answer carries."""

import os
import re
from collections.abc import Callable
from contextlib import AbstractContextManager

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sidecar.model.memory import Source
from sidecar.model.requests import Caller
from sidecar.web.replies import refusal
from sidecar.web.routes import PREFIX
from sidecar.web.tokens import Grant, Tokens

MAX_BODY_BYTES = 4 * 2**20
SESSION = f"{PREFIX}/session"

_LOOPBACK = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::\d{1,5})?")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "require-trusted-types-for 'script'; trusted-types 'none'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors vscode-webview: vscode-file:"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def grant_of(scope: Scope) -> Grant:
    grant: Grant = scope["sidecar.grant"]
    return grant


def caller_of(scope: Scope, source: Source) -> Caller:
    """A worktree may be deleted, and its token still serves for other projects."""
    folder = os.fsdecode(grant_of(scope).folder)
    return (
        Caller(source=source, folder=folder, project=folder)
        if os.path.isdir(folder)
        else Caller(source=source)
    )


class Guard:
    """Whatever it lets through has a grant and a body in one piece, unless it asks for the viewer's files."""

    def __init__(
        self, app: ASGIApp, tokens: Tokens, in_use: Callable[[], AbstractContextManager[None]]
    ) -> None:
        self._app = app
        self._tokens = tokens
        self._in_use = in_use

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        is_public = scope["path"] == "/" or scope["path"].startswith("/static/")

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                caching = {"Cache-Control": "no-cache" if is_public else "no-store"}
                MutableHeaders(scope=message).update(_HEADERS | caching)
            await send(message)

        if refused := _check_place(request) or (None if is_public else self._check_token(request)):
            await refused(scope, receive, send_with_headers)
        elif is_public:
            await self._app(scope, receive, send_with_headers)
        else:
            with self._in_use():
                await self._serve(request, send_with_headers)

    def _check_token(self, request: Request) -> Response | None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        given = token.strip() if scheme.lower() == "bearer" else request.query_params.get("token", "")
        is_trade = (request.method, request.scope["path"]) == ("POST", SESSION)
        if grant := self._tokens.trade(given) if is_trade else self._tokens.find(given):
            request.scope["sidecar.grant"] = grant
            return None
        problem = "the token is wrong or has ended" if given else "send `Authorization: Bearer TOKEN`"
        advice = "`sidecar view --no-open --json` gives one"
        return refusal("unauthorized", f"{problem}; {advice}", {"WWW-Authenticate": "Bearer"})

    async def _serve(self, request: Request, send: Send) -> None:
        try:
            body = await _read_body(request)
        except ClientDisconnect:
            return
        if body is None:
            refused = refusal("too_large", f"the body is over {MAX_BODY_BYTES >> 20} MB; send it in parts")
            await refused(request.scope, request.receive, send)
            return
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive() -> Message:
            return unread.pop() if unread else await request.receive()

        await self._app(request.scope, receive, send)


def _check_place(request: Request) -> Response | None:
    host = request.headers.get("host", "").lower()
    if not _LOOPBACK.fullmatch(host):
        return refusal("forbidden", "the `Host` header must be 127.0.0.1 or localhost")
    if any(origin.lower() != f"http://{host}" for origin in request.headers.getlist("origin")):
        return refusal("forbidden", "the `Origin` header is another site's")
    return None


async def _read_body(request: Request) -> bytes | None:
    """None if it is too large."""
    if int(request.headers.get("content-length", "0")) > MAX_BODY_BYTES:
        return None
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            return None
    return bytes(body)
