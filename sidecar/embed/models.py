"""The models that have short names, where a model's files are, and getting them."""

import os
import re
import subprocess
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from sidecar.client.system import PYTHON
from sidecar.embed import hub
from sidecar.embed.files import (
    BUILT_GRAPH,
    CONFIG,
    GRAPHS,
    POOLING,
    PROMPTS,
    TOKENIZER,
    WEIGHTS,
    ModelFiles,
    data_names,
    files_around,
    files_in,
)
from sidecar.model.errors import ModelUnavailable


class KnownModel(Struct, frozen=True):
    repository: str
    languages: str
    size_mb: int


DEFAULT = "minilm"
MULTILINGUAL = "multilingual"
KNOWN = {
    DEFAULT: KnownModel("Xenova/all-MiniLM-L6-v2", "English", 24),
    MULTILINGUAL: KnownModel("ibm-granite/granite-embedding-97m-multilingual-r2", "many languages", 125),
}
_SPELLINGS = {"default": DEFAULT} | {known.repository: name for name, known in KNOWN.items()}
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def usual_name(name: str) -> str:
    return _SPELLINGS.get(name, name)


def folder_named(name: str) -> Path | None:
    folder = os.path.expanduser(name)
    return Path(folder) if usual_name(name) not in KNOWN and os.path.isdir(folder) else None


def find(name: str) -> ModelFiles | None:
    """The model's files, or None if they must be downloaded. Never uses the network."""
    if folder := folder_named(name):
        return files_in(folder)
    # Any complete snapshot serves; the oldest is kept to, so that vectors stay valid.
    for snapshot in sorted(_cached(name).glob("snapshots/*"), key=lambda snapshot: snapshot.stat().st_mtime):
        for graph in (_built_from(snapshot) / BUILT_GRAPH, *(snapshot / graph for graph in GRAPHS)):
            if graph.is_file() and _is_complete(files := files_around(graph, snapshot), name):
                return files
    return None


def download(name: str, on_progress: Callable[[int, int], None]) -> ModelFiles:
    """Fetch the model, reporting the bytes done and expected of the file in hand."""
    repository, name = _repository(name), usual_name(name)
    with hub.opened(repository, on_progress, is_public=name in KNOWN) as source:
        # The optional files come first, because the others are what marks a download as complete.
        graph = next(filter(source.has, GRAPHS), None)
        if graph is None and name != MULTILINGUAL:
            raise ModelUnavailable(f"{repository} has no ONNX model: none of {', '.join(GRAPHS)}")
        for small in filter(source.has, (POOLING, PROMPTS)):
            source.fetch(small)
        snapshot = source.fetch(TOKENIZER).parent
        if graph:
            for data in data_names(source.fetch(graph)):
                source.fetch((Path(graph).parent / data).as_posix())
        else:
            source.fetch(CONFIG)
            source.fetch(WEIGHTS)
            _build(snapshot)
    if files := find(name):
        return files
    raise ModelUnavailable(f"the hub did not give all the files of {repository}")


def way_to_mend(name: str) -> str:
    """For one that does not load. Other programs share the cache, so sidecar deletes nothing there."""
    if folder_named(name):
        return "If its files are damaged, put whole ones there, then run `sidecar doctor`"
    return f"If it is damaged, delete {_cached(name)}, then run `sidecar doctor` to download it again"


def cache_folder() -> Path:
    """The hub client's own rule, repeated here because importing it costs half a second."""
    environment = os.environ
    cache = environment.get("XDG_CACHE_HOME") or "~/.cache"
    home = environment.get("HF_HOME") or f"{cache}/huggingface"
    folder = environment.get("HF_HUB_CACHE") or environment.get("HUGGINGFACE_HUB_CACHE") or f"{home}/hub"
    return Path(os.path.expandvars(folder)).expanduser()


def _cached(name: str) -> Path:
    return cache_folder() / f"models--{_repository(name).replace('/', '--')}"


def _repository(name: str) -> str:
    if known := KNOWN.get(usual_name(name)):
        return known.repository
    if not _HUB_NAME.fullmatch(name):
        raise ModelUnavailable(
            f"{name!r} is not a folder, a Hugging Face name (owner/model) or one of: {', '.join(KNOWN)}"
        )
    return name


def _is_complete(files: ModelFiles, name: str) -> bool:
    """Another program may have fetched only a part, and the multilingual model does not pool by the mean."""
    return not files.missing and (usual_name(name) != MULTILINGUAL or files.pooling.is_file())


def _built_from(snapshot: Path) -> Path:
    """In the repository's own folder, so that it goes when the model is deleted from the cache."""
    return snapshot.parent.parent / "sidecar" / snapshot.name


def _build(snapshot: Path) -> None:
    command = [
        *PYTHON,
        "-m",
        "sidecar.embed.modernbert",
        str(snapshot),
        str(_built_from(snapshot)),
    ]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().splitlines()[-1:] or ["the process was ended"]
        raise ModelUnavailable(f"cannot build a graph from {snapshot / WEIGHTS}: {cause[0][:200]}")
