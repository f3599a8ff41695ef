"""Changing the settings file for the user."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import tomlkit
from tomlkit.exceptions import TOMLKitError

from sidecar.client.home import Home
from sidecar.client.reading import read_at_most
from sidecar.model.errors import InvalidInput
from sidecar.model.text import decode_file
from sidecar.store.files import write_atomically


@contextmanager
def changing() -> Iterator[tomlkit.TOMLDocument]:
    """What the block does not change stays as it was written."""
    home = Home.from_environment()
    home.create()
    path = Path(home.settings).resolve()
    try:
        document = tomlkit.parse(decode_file(read_at_most(path)) if path.exists() else "")
        before = document.unwrap()
        yield document
    except (TOMLKitError, InvalidInput, AttributeError, TypeError) as error:
        raise InvalidInput(f"cannot read {path}: {error}") from None
    if document.unwrap() != before:
        write_atomically(path, tomlkit.dumps(document).encode(errors="replace"))
