"""Where a model's files are, and fetching them into the Hugging Face cache."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec import Struct

from sidecar.model.errors import ModelUnavailable

SHORT_NAMES = {"minilm": "Xenova/all-MiniLM-L6-v2"}

_TOKENIZER = "tokenizer.json"
_POOLING = "1_Pooling/config.json"
# In order of preference: quantized models are a quarter of the size and about twice as fast.
_GRAPHS = (
    "onnx/model_quantized.onnx",
    "onnx/model_quint8_avx2.onnx",
    "model_quantized.onnx",
    "onnx/model.onnx",
    "model.onnx",
)
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")


class ModelFiles(Struct, frozen=True):
    graph: Path
    tokenizer: Path
    pooling: Path
    """Says how token vectors are combined, if it exists."""


def find(name: str) -> ModelFiles | None:
    """The model's files, or None if they must be downloaded. Never uses the network."""
    folder = Path(name).expanduser()
    if name not in SHORT_NAMES and folder.is_dir():
        if files := _files_in(folder):
            return files
        raise ModelUnavailable(f"{folder} must hold {_TOKENIZER} and one of {', '.join(_GRAPHS)}")
    cached = cache_folder() / f"models--{_repository(name).replace('/', '--')}"
    # Any complete snapshot serves; the oldest is kept to, so that vectors stay valid.
    snapshots = sorted(cached.glob("snapshots/*"), key=lambda snapshot: snapshot.stat().st_mtime)
    return next(filter(None, map(_files_in, snapshots)), None)


def download(name: str, on_progress: Callable[[int, int], None]) -> ModelFiles:
    """Fetch the model, reporting the bytes done and expected of the file in hand."""
    repository = _repository(name)
    # The hub's client would refuse too, but only once it has been imported.
    if os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE"):
        raise ModelUnavailable(f"cannot download {repository}: HF_HUB_OFFLINE is set")
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.errors import RemoteEntryNotFoundError
    from tqdm import tqdm

    class Progress(tqdm):  # type: ignore[type-arg]
        def __init__(self, **options: Any) -> None:
            super().__init__(total=options.get("total"), initial=options.get("initial", 0), disable=True)

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            on_progress(int(self.n), int(self.total or 0))

    token = False if name in SHORT_NAMES else None  # The built-in models are public.

    def fetch(filename: str, progress: bool = False) -> bool:
        try:
            hf_hub_download(repository, filename, tqdm_class=Progress if progress else None, token=token)
        except RemoteEntryNotFoundError:
            return False
        return True

    try:
        # One try first: offline, a download would spend half a minute on retries before it said so.
        get_hf_file_metadata(hf_hub_url(repository, _TOKENIZER), token=token, timeout=10)
        # The graph comes last, because its presence is what marks a download as complete.
        if fetch(_TOKENIZER):
            if name not in SHORT_NAMES:
                fetch(_POOLING)
            any(fetch(graph, progress=True) for graph in _GRAPHS)
    except Exception as error:  # The hub's client passes on those of HTTP, TLS and the file system.
        cause = str(error.__cause__ or error).strip().splitlines()[:1] or [type(error).__name__]
        raise ModelUnavailable(f"cannot download {repository}: {cause[0][:200]}") from error
    if files := find(name):
        return files
    raise ModelUnavailable(f"{repository} has no ONNX model with a {_TOKENIZER}")


def cache_folder() -> Path:
    """The hub client's own rule, repeated here because importing it costs half a second."""
    environment = os.environ
    cache = environment.get("XDG_CACHE_HOME") or "~/.cache"
    home = environment.get("HF_HOME") or f"{cache}/huggingface"
    hub = environment.get("HF_HUB_CACHE") or environment.get("HUGGINGFACE_HUB_CACHE") or f"{home}/hub"
    return Path(os.path.expandvars(hub)).expanduser()


def _repository(name: str) -> str:
    repository = SHORT_NAMES.get(name, name)
    if not _HUB_NAME.fullmatch(repository):
        raise ModelUnavailable(
            f"{name!r} is not a folder, a Hugging Face name (owner/model) or one of: {', '.join(SHORT_NAMES)}"
        )
    return repository


def _files_in(folder: Path) -> ModelFiles | None:
    graph = next((folder / name for name in _GRAPHS if (folder / name).is_file()), None)
    if graph is None or not (folder / _TOKENIZER).is_file():
        return None
    return ModelFiles(graph, folder / _TOKENIZER, folder / _POOLING)
