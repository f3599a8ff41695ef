"""The typed clients. Each call dials the daemon's socket anew, so threads, tasks and forks share nothing."""

import inspect
import os
from collections.abc import Callable, Coroutine
from contextlib import closing
from functools import update_wrapper
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

import msgspec

from sidecar.client import rpc
from sidecar.client.transport import DaemonUnavailable
from sidecar.model.errors import Conflict, InvalidInput, NoProject, NotFound, SidecarError
from sidecar.sdk import operations
from sidecar.sdk.operations import Operation
from sidecar.sdk.places import Folder, absolute, home_at
from sidecar.sdk.threads import in_daemon_thread

_P = ParamSpec("_P")
_T = TypeVar("_T")
_Method = TypeVar("_Method", bound=Callable[..., object])


class Unavailable(SidecarError):
    """The daemon could not be started, did not answer in time, or could not use its files."""


_ERRORS = {
    "no_project": NoProject,
    "not_found": NotFound,
    "conflict": Conflict,
    "unavailable": Unavailable,
}


class _Caller:
    def __init__(
        self, project: Folder | None = None, *, home: Folder | None = None, timeout: float = 30.0
    ) -> None:
        """
        Args:
            project: The project's folder. By default `SIDECAR_PROJECT`, or else the working directory.
            home: By default `SIDECAR_HOME`, or else `~/.sidecar`.
            timeout: How many seconds a running daemon has to answer.
        """
        if timeout <= 0:
            raise InvalidInput("`timeout` must be more than 0 seconds")
        self._project = absolute(project)
        self._home = home_at(home)
        self._timeout_s = timeout
        self._is_closed = False

    def close(self) -> None:
        """Refuse further calls. The daemon is shared, and stays until it is idle."""
        self._is_closed = True

    def _perform(self, operation: Operation[_T]) -> _T:
        if self._is_closed:
            raise SidecarError("this client is closed")
        arguments = {**operation.arguments, "project": self._project}
        params = msgspec.to_builtins(arguments, enc_hook=os.fspath)
        try:
            with closing(rpc.Client(self._home)) as line:
                answer = line.call(operation.method, params, timeout_s=self._timeout_s)
        except rpc.RequestFailed as error:
            if error.code == InvalidInput.code:
                raise InvalidInput(str(error), error.field) from None
            raise _ERRORS.get(error.code, SidecarError)(str(error)) from None
        except DaemonUnavailable as error:
            raise Unavailable(str(error)) from None
        try:
            return msgspec.convert(answer, operation.result)
        except msgspec.ValidationError:
            raise Unavailable(str(line.misunderstood())) from None


def _blocking(describe: Callable[_P, Operation[_T]]) -> Callable[Concatenate[_Caller, _P], _T]:
    def method(self: _Caller, /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
        return self._perform(describe(*args, **kwargs))

    return _documented(method, describe)


def _awaitable(
    describe: Callable[_P, Operation[_T]],
) -> Callable[Concatenate[_Caller, _P], Coroutine[Any, Any, _T]]:
    async def method(self: _Caller, /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
        operation = describe(*args, **kwargs)
        return await in_daemon_thread(lambda: self._perform(operation))

    return _documented(method, describe)


def _documented(method: _Method, describe: Callable[..., object]) -> _Method:
    """So that `help` shows what a type checker sees."""
    signature = inspect.signature(describe)
    self = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
    update_wrapper(method, describe, assigned=("__name__", "__doc__"))
    vars(method)["__signature__"] = signature.replace(
        parameters=[self, *signature.parameters.values()],
        return_annotation=signature.return_annotation.__args__[0],
    )
    return method


class Client(_Caller):
    """Starts the daemon if none runs. Raises `SidecarError`, or one of its subclasses."""

    record = _blocking(operations.record)
    recall = _blocking(operations.recall)
    fetch = _blocking(operations.fetch)
    list = _blocking(operations.browse)
    lookup = _blocking(operations.lookup)
    update = _blocking(operations.update)
    forget = _blocking(operations.forget)
    context = _blocking(operations.context)
    brief = _blocking(operations.brief)
    capture = _blocking(operations.capture)
    status = _blocking(operations.status)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(_Caller):
    """`Client`, to await. A cancelled call returns at once, though a write may still be made."""

    record = _awaitable(operations.record)
    recall = _awaitable(operations.recall)
    fetch = _awaitable(operations.fetch)
    list = _awaitable(operations.browse)
    lookup = _awaitable(operations.lookup)
    update = _awaitable(operations.update)
    forget = _awaitable(operations.forget)
    context = _awaitable(operations.context)
    brief = _awaitable(operations.brief)
    capture = _awaitable(operations.capture)
    status = _awaitable(operations.status)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()
