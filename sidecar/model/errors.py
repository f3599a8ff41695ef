"""Failures that are expected. Their messages name the problem and the next step, never stored text."""


class SidecarError(Exception):
    """Each front end translates this in one place. Any other exception is a bug."""


class InvalidInput(SidecarError):
    pass


class UnknownMemory(SidecarError):
    pass


class UnknownConversation(SidecarError):
    pass


class Conflict(SidecarError):
    """Someone else changed it first."""


class NoProject(SidecarError):
    pass


class StoreError(SidecarError):
    """A database file could not be opened, read or written."""


class ModelUnavailable(SidecarError):
    pass


class GitError(SidecarError):
    pass


BUG_MESSAGE = "internal error; `sidecar logs` has the details"
