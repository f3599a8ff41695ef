"""Text to vectors, with `tokenizers` and `onnxruntime`."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sidecar.embed.files import ModelFiles
from sidecar.model.errors import ModelUnavailable

# What the default model was trained on. Twice as many recall no better, and need 30 MB more.
_MAX_TOKENS = 128
# Enough characters to fill those tokens, so that a long text is not tokenized whole.
_MAX_CHARS = _MAX_TOKENS * 12
_MAX_UNKNOWN_SHARE = 0.2
_MAX_TOKENS_PER_BYTE = 0.4
_NOT_LATIN = ("修复缓存过期导致的构建失败", "ошибка подключения")
_INPUTS = ("input_ids", "attention_mask", "token_type_ids", "position_ids")
# In order of preference: the first has been through the model's own pooling.
_OUTPUTS = ("sentence_embedding", "last_hidden_state", "token_embeddings")
_POOLINGS: dict[str, Callable[[Any], Any]] = {
    "cls": lambda tokens: tokens[0],
    "mean": lambda tokens: tokens.mean(axis=0),
    "max": lambda tokens: tokens.max(axis=0),
    "lasttoken": lambda tokens: tokens[-1],
}
_UNRELATED_QUERIES = ("why does the login test time out", "which font do the headings use")
_UNRELATED_PASSAGES = (
    "Invoices are rounded to whole cents.",
    "Rename the helper that parses CSV rows",
    "My sister moved to the coast last spring.",
)
_MAX_BASELINE = 0.98


class Encoder:
    """Safe to call from several threads."""

    def __init__(self, files: ModelFiles) -> None:
        self.is_retired = False
        """Set once another has taken its place, though requests under way may still hold it."""
        try:
            self._load_tokenizer(files.tokenizer)
            self._load_graph(files.graph)
            self._pool = _POOLINGS[_pooling_mode(_read(files.pooling))]
            prompts = _read(files.prompts).get("prompts") or {}
            self._query_prompt = prompts.get("query") or ""
            self._passage_prompt = prompts.get("document") or prompts.get("passage") or ""
            queries = np.array([self.encode_query(text) for text in _UNRELATED_QUERIES])
            passages = np.array([self.encode(text) for text in _UNRELATED_PASSAGES])
            self.dimensions: int = passages.shape[1]
            self.baseline = float((queries @ passages.T).mean())
            """The typical cosine of a query and an unrelated passage: 0 in some models, 0.7 in others."""
            if not self.baseline < _MAX_BASELINE:
                raise ValueError("it cannot tell texts apart, so it is no embedding model")
            self.reads_only_latin = not any(map(self._has_words_for, _NOT_LATIN))
            self.id = files.digest()
            """Differs between models, whose vectors must never be mixed."""
        except Exception as error:  # onnxruntime's errors share no base class.
            cause = " ".join(str(error).split())[:200]
            raise ModelUnavailable(f"cannot load {files.graph}: {cause}") from error

    def encode(self, text: str) -> NDArray[np.float32]:
        """A unit vector for the start of a text that is to be found."""
        return self._vector(self._passage_prompt + text)

    def encode_query(self, text: str) -> NDArray[np.float32]:
        """The same for a text to search with, which some models must be told."""
        return self._vector(self._query_prompt + text)

    def _vector(self, text: str) -> NDArray[np.float32]:
        """Texts go one at a time.

        On one thread a batch is no faster, and in a quantized model a text's vector would depend on
        the others in its batch.
        """
        ids = self._ids(text) or [0]
        count = len(ids)
        rows = np.zeros((len(_INPUTS), 1, self._length or count), self._integer)
        rows[0, 0, :count], rows[1, 0, :count], rows[3, 0, :count] = ids, 1, range(count)
        output = self._session.run([self._output], {name: rows[row] for name, row in self._inputs})[0][0]
        output = output.astype(np.float32, copy=False)
        if output.ndim == 2:
            output = self._pool(output[:count])
        vector: NDArray[np.float32] = (output / max(np.linalg.norm(output), 1e-12)).astype(np.float32)
        return vector

    def _has_words_for(self, text: str) -> bool:
        """False if it knows too few of the characters, or spells the words out."""
        ids = self._ids(text)[1:-1]
        is_known = sum(token in self._unknown for token in ids) <= len(ids) * _MAX_UNKNOWN_SHARE
        return is_known and len(ids) < len(text.encode()) * _MAX_TOKENS_PER_BYTE

    def _ids(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text[:_MAX_CHARS], padding=None, truncation=self._truncation).ids)

    def _load_tokenizer(self, path: Path) -> None:
        from tokenizers import Tokenizer

        try:
            self._tokenizer = Tokenizer.from_file(path).compile()
        except Exception as error:
            raise ValueError(f"its {path.name} cannot be read: {error}") from error
        # One token for a character that no vocabulary has can only be "unknown". More spell its bytes.
        unknown = list(self._tokenizer.encode("\U00010400", padding=None).ids)[1:-1]
        self._unknown = unknown if len(unknown) == 1 else []

    def _load_graph(self, path: Path) -> None:
        # Official builds of onnxruntime report to Microsoft unless this is set before they load.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Truncation

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # The other cores are the developer's.
        options.enable_cpu_mem_arena = False
        options.enable_mem_pattern = False
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        inputs = self._session.get_inputs()
        if strange := [one.name for one in inputs if one.name not in _INPUTS]:
            raise ValueError(f"it takes `{strange[0]}`, and a text gives only {', '.join(_INPUTS)}")
        self._inputs = [(one.name, _INPUTS.index(one.name)) for one in inputs]
        self._integer = np.int32 if inputs[0].type == "tensor(int32)" else np.int64
        # Some graphs are exported for texts of one length.
        length = (inputs[0].shape or [None])[-1]
        self._length = length if isinstance(length, int) else None
        self._truncation = Truncation(min(self._length or _MAX_TOKENS, _MAX_TOKENS))
        outputs = [one.name for one in self._session.get_outputs()]
        self._output = next((name for name in _OUTPUTS if name in outputs), outputs[0])


def _read(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes())) if path.is_file() else {}
    except (ValueError, TypeError) as error:
        raise ValueError(f"{path} is not a JSON object") from error


def _pooling_mode(config: dict[str, Any]) -> str:
    """Sentence Transformers has written it as a name, and as a flag for each mode."""
    flags = [key.split("_")[2] for key, is_on in config.items() if key.startswith("pooling_mode_") and is_on]
    mode = str(config.get("pooling_mode") or next(iter(flags), "mean"))
    if mode not in _POOLINGS:
        raise ValueError(f"it pools by {mode}, and not by one of {', '.join(_POOLINGS)}")
    return mode
