"""Every store of a home in one zip file, laid out as in the home."""

import json
import re
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, is_zipfile

import msgspec

from sidecar.client.home import HINTS
from sidecar.model.errors import InvalidInput
from sidecar.store.files import STORE, draft_of, swap_in, writing_to
from sidecar.store.projects import USER, Hints, encode_hints

_STORE = re.compile(rf"(?:projects/(\w+)|{USER})/{re.escape(STORE)}", re.ASCII)
_MAX_HINTS_BYTES = 2**20
_DAMAGE = (BadZipFile, zlib.error, EOFError, KeyError, ValueError, NotImplementedError, RuntimeError)


class HomeZip:
    """The user scope is a project here, with the id `USER` and no hints."""

    def __init__(self, file: ZipFile) -> None:
        self._file = file

    def add(self, project_id: str, hints: Hints, store: Path) -> None:
        self._file.write(store, _name(project_id, STORE))
        if project_id != USER:
            self._file.writestr(_name(project_id, HINTS), encode_hints(hints))

    def projects(self) -> dict[str, Hints]:
        stores = filter(None, map(_STORE.fullmatch, self._file.namelist()))
        return {store[1] or USER: self._hints(store[1]) if store[1] else {} for store in stores}

    def extract(self, project_id: str, path: Path) -> None:
        name = _name(project_id, STORE)
        if self._file.getinfo(name).file_size > shutil.disk_usage(path.parent).free:
            raise InvalidInput(f"there is no room in {path.parent} for the zip's {name}")
        with self._blaming(), self._file.open(name) as source, path.open("wb") as copy:
            shutil.copyfileobj(source, copy)

    def _hints(self, project_id: str) -> Hints:
        with self._blaming(), self._file.open(_name(project_id, HINTS)) as file:
            return msgspec.convert(json.loads(file.read(_MAX_HINTS_BYTES)), Hints)

    @contextmanager
    def _blaming(self) -> Iterator[None]:
        try:
            yield
        except (*_DAMAGE, msgspec.ValidationError) as error:
            raise InvalidInput(f"{self._file.filename} is damaged: {error}") from None


@contextmanager
def creating(path: Path) -> Iterator[HomeZip]:
    """It takes the place of an earlier zip, and of nothing else, once it is whole."""
    if path.exists():
        try:
            with reading(path):
                pass
        except InvalidInput:
            raise InvalidInput(f"{path} exists, and is no zip of sidecar's; name another file") from None
    try:
        with writing_to(path), ZipFile(draft_of(path), "w", ZIP_DEFLATED, strict_timestamps=False) as file:
            yield HomeZip(file)
        swap_in(path)
    finally:
        if draft_of(path).is_file():
            draft_of(path).unlink()


@contextmanager
def reading(path: Path) -> Iterator[HomeZip]:
    problem = f"{path} is not a zip that `sidecar backup --to` made, or is cut short"
    if not path.is_file() or not is_zipfile(path):
        raise InvalidInput(problem if path.exists() else f"there is no such file as {path}")
    try:
        file = ZipFile(path)
    except _DAMAGE:
        raise InvalidInput(problem) from None
    with file:
        if not any(map(_STORE.fullmatch, file.namelist())):
            raise InvalidInput(problem)
        yield HomeZip(file)


def _name(project_id: str, file: str) -> str:
    return f"{USER}/{file}" if project_id == USER else f"projects/{project_id}/{file}"
