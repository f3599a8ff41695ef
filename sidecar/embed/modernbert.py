"""A ModernBERT's weights as an 8-bit ONNX graph, without PyTorch: `python -m … SNAPSHOT FOLDER`.

For a hub that serves the weights and not the publisher's own graph. It runs as a process of its own,
so that the daemon never holds `onnx` or the weights.
"""

import json
import shutil
import sys
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper, save_model

from sidecar.client.system import FileLock, flush
from sidecar.embed.files import BUILT_GRAPH, CONFIG, WEIGHTS, files_around

_MAX_TOKENS = 512
_BLOCK = 32
# A Hadamard matrix, scaled to be a rotation.
_SPREAD = (reduce(np.kron, [np.array([[1, 1], [1, -1]])] * 5) / _BLOCK**0.5).astype(np.float32)
_PATIENCE_S = 600.0
_ROWS_AT_A_TIME = 4096
_ORT = "com.microsoft"
Floats = NDArray[np.float32]


def build(snapshot: Path, folder: Path) -> None:
    """The folder appears whole or not at all, however many processes build it and however they end."""
    folder.parent.mkdir(exist_ok=True)
    lock, draft = FileLock(f"{folder}.lock"), Path(f"{folder}.draft")
    if not lock.acquire(_PATIENCE_S):
        raise TimeoutError("another process is building it")
    try:
        if (folder / BUILT_GRAPH).is_file() and not files_around(folder / BUILT_GRAPH, snapshot).missing:
            return
        for stale in (draft, folder):
            shutil.rmtree(stale, ignore_errors=True)
        draft.mkdir()
        _write(snapshot, draft)
        for path in draft.iterdir():
            shutil.copymode(draft / BUILT_GRAPH, path)  # `onnx` keeps its data from other users.
            with path.open("r+b") as file:
                flush(file.fileno())
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        lock.release()


def _write(snapshot: Path, folder: Path) -> None:
    """The graph takes one text with no padding, and gives a vector for each token."""
    config = json.loads((snapshot / CONFIG).read_bytes())
    graph = _Graph(config, _read_safetensors(snapshot / WEIGHTS))
    hidden = graph.norm(graph.look_up("embeddings.tok_embeddings"), "embeddings.norm")
    for number in range(config["num_hidden_layers"]):
        layer = f"layers.{number}"
        normed = graph.norm(hidden, f"{layer}.attn_norm") if number else hidden
        reach = "local" if number % config["global_attn_every_n_layers"] else "global"
        hidden = graph.node("Add", hidden, graph.attend(normed, f"{layer}.attn", reach))
        fed = graph.feed_forward(graph.norm(hidden, f"{layer}.mlp_norm"), f"{layer}.mlp")
        hidden = graph.node("Add", hidden, fed)
    graph.save(graph.norm(hidden, "final_norm"), folder / BUILT_GRAPH)


class _Graph:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self, config: dict[str, Any], weights: dict[str, NDArray[np.uint16]]) -> None:
        self._config, self._weights = config, weights
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._spread = self._constant(_SPREAD)
        length = self.node("Shape", "input_ids", start=1)
        self._rotations = {
            reach: self._rotation(config[f"{reach}_rope_theta"]) for reach in ("global", "local")
        }
        places = np.arange(_MAX_TOKENS)
        is_far = np.abs(places[:, None] - places) > config["local_attention"] // 2
        window = self._constant(np.where(is_far, -1e9, 0).astype(np.float32)[None, None])
        ends = self.node("Concat", length, length, axis=0)
        self._window = self.node("Slice", window, self._integers(0, 0), ends, self._integers(2, 3))

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"n{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def look_up(self, name: str) -> str:
        table = self._weights[f"{name}.weight"]
        starts = range(0, len(table), _ROWS_AT_A_TIME)
        parts = [_quantize(_floats(table[start : start + _ROWS_AT_A_TIME]), 127) for start in starts]
        rows, scales = (
            self.node("Gather", self._constant(np.concatenate(part)), "input_ids")
            for part in zip(*parts, strict=True)
        )
        return self.node("Mul", self.node("Cast", rows, to=TensorProto.FLOAT), scales)

    def norm(self, value: str, name: str) -> str:
        scale = self._constant(_floats(self._weights[f"{name}.weight"]))
        return self.node("LayerNormalization", value, scale, epsilon=self._config["norm_eps"])

    def attend(self, value: str, name: str, reach: str) -> str:
        heads = self._config["num_attention_heads"]
        queries, keys, values = self._split(self._project(value, f"{name}.Wqkv"), 3)
        queries, keys = (
            self.node("RotaryEmbedding", part, self._integers(0), *self._rotations[reach], domain=_ORT)
            for part in (queries, keys)
        )
        bias = ["", "", self._window] if reach == "local" else []
        mixed = self.node("MultiHeadAttention", queries, keys, values, *bias, num_heads=heads, domain=_ORT)
        return self._project(mixed, f"{name}.Wo")

    def feed_forward(self, value: str, name: str) -> str:
        signal, gate = self._split(self._project(value, f"{name}.Wi"), 2)
        if self._config["hidden_activation"] != "silu":
            raise ValueError(f"no graph is known for the activation {self._config['hidden_activation']}")
        active = self.node("Mul", signal, self.node("Sigmoid", signal))
        gated = self.node("Mul", active, gate)
        # Here a few tokens dwarf the rest, so each is brought to one size for the product.
        sizes = self.node("ReduceMax", self.node("Abs", gated), self._integers(-1))
        return self.node("Mul", self._project(self.node("Div", gated, sizes), f"{name}.Wo"), sizes)

    def save(self, output: str, path: Path) -> None:
        ids = helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "tokens"])
        shape: list[int | str] = [1, "tokens", self._config["hidden_size"]]
        vectors = helper.make_tensor_value_info(output, TensorProto.FLOAT, shape)
        graph = helper.make_graph(self._nodes, "modernbert", [ids], [vectors], self._constants)
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid(_ORT, 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=8)
        # Weights in a file of their own are mapped, so only the rows of words in use take RAM.
        save_model(model, path, save_as_external_data=True, location=f"{path.name}_data")

    def _project(self, value: str, name: str) -> str:
        """A product in 8 bits, where all of the input shares one scale.

        A few huge channels would set that scale, so they are first spread over their neighbours by a
        rotation, which the weights undo. Weights keep to 7 bits, since sums overflow on AVX2 with 8.
        """
        weight = _floats(self._weights[f"{name}.weight"])
        integers, scales = _quantize((weight.reshape(-1, _BLOCK) @ _SPREAD).reshape(weight.shape), 63)
        blocks = self.node("Reshape", value, self._integers(-1, _BLOCK))
        spread = self.node("MatMul", blocks, self._spread)
        spread = self.node("Reshape", spread, self._integers(1, -1, weight.shape[1]))
        operands = self._constant(integers.T), self._constant(scales.ravel())
        return self.node("DynamicQuantizeMatMul", spread, *operands, domain=_ORT)

    def _split(self, value: str, count: int) -> list[str]:
        outputs = [f"{value}.{part}" for part in range(count)]
        self._nodes.append(helper.make_node("Split", [value], outputs, axis=-1, num_outputs=count))
        return outputs

    def _rotation(self, theta: float) -> list[str]:
        width = self._config["hidden_size"] // self._config["num_attention_heads"]
        angles = np.outer(np.arange(_MAX_TOKENS), theta ** -(np.arange(0, width, 2) / width))
        return [self._constant(wave(angles).astype(np.float32)) for wave in (np.cos, np.sin)]

    def _integers(self, *values: int) -> str:
        return self._constant(np.array(values, np.int64))

    def _constant(self, array: NDArray[Any]) -> str:
        self._constants.append(numpy_helper.from_array(array, f"c{len(self._constants)}"))
        return self._constants[-1].name


def _read_safetensors(path: Path) -> dict[str, NDArray[np.uint16]]:
    """The `safetensors` library cannot give NumPy bfloat16, so these are its bits."""
    data = np.memmap(path, np.uint8, "r")
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    header = json.loads(data[8:start].tobytes())
    header.pop("__metadata__", None)
    if any(entry["dtype"] != "BF16" for entry in header.values()):
        raise ValueError("the weights are not bfloat16")
    return {
        name: data[start:][slice(*entry["data_offsets"])].view(np.uint16).reshape(entry["shape"])
        for name, entry in header.items()
    }


def _floats(bfloats: NDArray[np.uint16]) -> Floats:
    return (bfloats.astype(np.uint32) << 16).view(np.float32)


def _quantize(rows: Floats, largest: int) -> tuple[NDArray[np.int8], Floats]:
    scales = np.maximum(np.abs(rows).max(axis=-1, keepdims=True), 1e-12) / largest
    return np.rint(rows / scales).astype(np.int8), scales


if __name__ == "__main__":
    build(Path(sys.argv[1]), Path(sys.argv[2]))
