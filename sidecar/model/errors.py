"""Failures that are expected. Their messages name the problem and the next step, never stored text."""

from collections.abc import Iterator
from contextlib import contextmanager


class SidecarError(Exception):
    """Each front end translates this in one place. Any other exception is a bug."""

    code = "unavailable"
    """What programs tell errors apart by, so it never changes."""


class InvalidInput(SidecarError):
    code = "invalid"

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class NotFound(SidecarError):
    code = "not_found"


class UnknownMemory(NotFound):
    pass


class Conflict(SidecarError):
    """Someone else changed it first."""

    code = "conflict"


class NoProject(SidecarError):
    code = "no_project"


class StoreError(SidecarError):
    """A database file could not be opened, read or written."""


class NewerStore(StoreError):
    """A later sidecar wrote it, so it must be left as it is."""


class ModelUnavailable(SidecarError):
    pass


class GitError(SidecarError):
    pass


class RemoteError(SidecarError):
    """The folder or object store of a space could not be read or written."""


BUG_CODE = "internal"
BUG_MESSAGE = "internal error; `sidecar logs` has the details"


def code_of(error: Exception) -> str:
    return error.code if isinstance(error, SidecarError) else BUG_CODE


def field_of(error: Exception) -> str | None:
    """The argument that is to blame, if one is."""
    return (
        error.field
        if isinstance(error, InvalidInput)
        else "project"
        if isinstance(error, NoProject)
        else None
    )


@contextmanager
def blaming(field: str) -> Iterator[None]:
    """Invalid input met within is this argument's."""
    try:
        yield
    except InvalidInput as error:
        error.field = field
        raise
