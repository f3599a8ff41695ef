"""Which path leads where."""

import mimetypes
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from starlette import routing
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, Response, StreamingResponse
from starlette.staticfiles import StaticFiles
from starlette.types import Receive, Scope, Send

from sidecar import __version__
from sidecar.model import requests
from sidecar.model.errors import SidecarError
from sidecar.model.memory import Source
from sidecar.model.requests import Caller
from sidecar.service.service import Service
from sidecar.web import openapi
from sidecar.web.arguments import read_arguments
from sidecar.web.guard import SESSION, caller_of, grant_of
from sidecar.web.replies import encoded, failure, refusal, reply
from sidecar.web.routes import PREFIX, ROUTES, Route, Session

McpHandler = Callable[[Caller, Scope, Receive, Send], Awaitable[None]]
_Endpoint = Callable[[Request], Awaitable[Response]]

_STATIC = Path(__file__).with_name("static")
# Windows takes these from its registry, where they are often wrong, and a browser then refuses the file.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html", ".svg": "image/svg+xml"}


def build_app(service: Service, serve_mcp: McpHandler) -> Starlette:
    for suffix, media_type in _TYPES.items():
        mimetypes.add_type(media_type, suffix)
    paths: dict[str, dict[str, _Endpoint]] = {
        "/": {"GET": _page},
        SESSION: {"POST": _session},
        f"{PREFIX}/events": {"GET": partial(_events, service)},
        f"{PREFIX}/openapi.json": {"GET": _document},
    }
    for route in ROUTES:
        paths.setdefault(PREFIX + route.path, {})[route.method] = partial(_call, service, route)
    app = Starlette(
        routes=[
            *(
                routing.Route(path, partial(_answer, methods), methods=list(methods))
                for path, methods in paths.items()
            ),
            routing.Route("/mcp", _Mcp(serve_mcp)),
            routing.Mount("/static", StaticFiles(directory=_STATIC)),
        ],
        exception_handlers={HTTPException: _unrouted},
    )
    app.router.redirect_slashes = False
    return app


async def _answer(methods: Mapping[str, _Endpoint], request: Request) -> Response:
    try:
        return await methods["GET" if request.method == "HEAD" else request.method](request)
    except Exception as error:
        return failure(error, "an HTTP request")


async def _call(service: Service, route: Route, request: Request) -> Response:
    arguments = await read_arguments(request, route.request, has_body=route.has_body)
    return reply(await route.handle(service, _user(request), arguments), route.status)


async def _page(request: Request) -> Response:
    return FileResponse(_STATIC / "index.html")


async def _session(request: Request) -> Response:
    token = grant_of(request.scope).token
    return reply(Session(token=token, project=_user(request).project, version=__version__))


async def _document(request: Request) -> Response:
    return reply(openapi.document())


async def _events(service: Service, request: Request) -> Response:
    arguments = await read_arguments(request, requests.Request, has_body=False)
    every = service.insights.news(_user(request), arguments)
    first = await anext(every)  # While an error can still be the answer.

    async def lines() -> AsyncIterator[bytes]:
        yield b"data: %s\n\n" % encoded(first)
        with suppress(SidecarError):  # The client meets it when it comes back.
            async for news in every:
                yield b"data: %s\n\n" % encoded(news)

    return StreamingResponse(() if request.method == "HEAD" else lines(), media_type="text/event-stream")


def _user(request: Request) -> Caller:
    return caller_of(request.scope, Source.USER)


async def _unrouted(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException) and error.status_code == 405:
        return refusal("method_not_allowed", f"this path does not take {request.method[:20]}", error.headers)
    return refusal("not_found", f"nothing is at this path; {PREFIX}/openapi.json lists them")


class _Mcp:
    def __init__(self, serve: McpHandler) -> None:
        self._serve = serve

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        named = Request(scope).query_params.get("project")
        caller = Caller(source=Source.AGENT, project=named) if named else caller_of(scope, Source.AGENT)
        await self._serve(caller, scope, receive, send)
