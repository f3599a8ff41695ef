"""The folders that a program names. They are made absolute at once, since it may change directory."""

import os

from sidecar.client.home import Home

Folder = str | os.PathLike[str]


def absolute(folder: Folder | None) -> str | None:
    return os.path.abspath(os.path.expanduser(folder)) if folder else None


def home_at(folder: Folder | None) -> Home:
    path = absolute(folder)
    return Home(path) if path else Home.from_environment()
