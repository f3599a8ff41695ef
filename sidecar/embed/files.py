"""Which files in a folder make up a model."""

import hashlib
import mmap
import re
from pathlib import Path

from msgspec import Struct

from sidecar.model.errors import ModelUnavailable

TOKENIZER = "tokenizer.json"
POOLING = "1_Pooling/config.json"
PROMPTS = "config_sentence_transformers.json"
# What a graph is built from, and what it is then called.
CONFIG = "config.json"
WEIGHTS = "model.safetensors"
BUILT_GRAPH = "model_quantized.onnx"
# In order of preference: quantized models are a quarter of the size and about twice as fast.
GRAPHS = (
    "onnx/model_quantized.onnx",
    "onnx/model_quint8_avx2.onnx",
    "model_quantized.onnx",
    "onnx/model.onnx",
    "model.onnx",
)
# How protobuf spells a tensor's `location`, up to the length of the file's name.
_LOCATION = re.compile(rb"\n\x08location\x12([\x01-\x7f])")


class ModelFiles(Struct, frozen=True):
    graph: Path
    data: tuple[Path, ...]
    """Weights that the graph keeps in other files."""
    tokenizer: Path
    pooling: Path
    """Says how token vectors are combined, if it exists."""
    prompts: Path
    """Says what goes before a query and before a passage, if it exists."""

    @property
    def missing(self) -> list[Path]:
        return [path for path in (self.graph, *self.data, self.tokenizer) if not path.is_file()]

    @property
    def size_bytes(self) -> int:
        return sum(path.stat().st_size for path in self._present())

    def digest(self) -> str:
        whole = hashlib.sha256()
        for path in self._present():
            with path.open("rb") as file:
                whole.update(hashlib.file_digest(file, "sha256").digest())
        return whole.hexdigest()[:16]

    def _present(self) -> list[Path]:
        paths = (self.graph, *self.data, self.tokenizer, self.pooling, self.prompts)
        return [path for path in paths if path.is_file()]


def files_in(folder: Path) -> ModelFiles:
    """Of a folder that the user named: a model's own, or the `onnx` one inside it."""
    graphs = [*(folder / name for name in GRAPHS), *sorted(folder.glob("*.onnx"))]
    graph = next((path for path in (*graphs, *sorted(folder.glob("onnx/*.onnx"))) if path.is_file()), None)
    if graph is None:
        raise ModelUnavailable(f"{folder} holds no .onnx file, nor does an `onnx` folder in it")
    files = files_around(graph, folder.parent if folder.name == "onnx" else folder)
    if files.missing:
        raise ModelUnavailable(f"the model in {folder} lacks {files.missing[0].name}")
    return files


def files_around(graph: Path, folder: Path) -> ModelFiles:
    """The others are beside the graph, or else in the folder."""
    tokenizer, pooling, prompts = (
        graph.parent / name if (graph.parent / name).is_file() else folder / name
        for name in (TOKENIZER, POOLING, PROMPTS)
    )
    return ModelFiles(
        graph, tuple(graph.parent / name for name in data_names(graph)), tokenizer, pooling, prompts
    )


def data_names(graph: Path) -> list[str]:
    """Found in the graph's bytes, because parsing it would take `onnx` and twice its size in RAM."""
    if not graph.stat().st_size:
        return []
    with graph.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        names = {content[found.end() : found.end() + found[1][0]] for found in _LOCATION.finditer(content)}
    return sorted(name.decode(errors="replace") for name in names)
