"""Text to vectors, with `tokenizers` and `onnxruntime`."""

import hashlib
import json
import os

import numpy as np
from numpy.typing import NDArray

from sidecar.embed.models import ModelFiles
from sidecar.model.errors import ModelUnavailable

# What the default model was trained on. Twice as many recall no better, and need 30 MB more.
_MAX_TOKENS = 128
# Enough characters to fill those tokens, so that a long text is not tokenized whole.
_MAX_CHARS = _MAX_TOKENS * 12
_MAX_UNKNOWN_SHARE = 0.2


class Encoder:
    """Safe to call from several threads."""

    def __init__(self, files: ModelFiles) -> None:
        # Official builds of onnxruntime report to Microsoft unless this is set before they load.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # The other cores are the developer's.
        options.enable_cpu_mem_arena = False
        options.enable_mem_pattern = False
        options.log_severity_level = 4
        try:
            self._tokenizer = Tokenizer.from_file(files.tokenizer).compile()
            self._truncation = Truncation(_MAX_TOKENS)
            # One token for a character that no vocabulary has can only be "unknown". More spell its bytes.
            unknown = self._ids("\U00010400")[1:-1]
            self._unknown = unknown if len(unknown) == 1 else []
            self._session = onnxruntime.InferenceSession(files.graph, options, ["CPUExecutionProvider"])
            self._inputs = [graph_input.name for graph_input in self._session.get_inputs()]
            pooling = json.loads(files.pooling.read_bytes()) if files.pooling.is_file() else {}
            self._pools_first_token = bool(pooling.get("pooling_mode_cls_token"))
            self.dimensions = len(self.encode("probe"))
            with files.graph.open("rb") as graph:
                self.id = hashlib.file_digest(graph, "sha256").hexdigest()[:16]
                """Differs between models, whose vectors must never be mixed."""
        except Exception as error:  # onnxruntime's errors share no base class.
            cause = " ".join(str(error).split())[:200]
            raise ModelUnavailable(
                f"cannot load {files.graph} (delete it to fetch it again): {cause}"
            ) from error

    def can_read(self, text: str) -> bool:
        """False for a script that the model lacks, all of whose texts it finds alike."""
        ids = self._ids(text)[1:-1]
        return sum(token in self._unknown for token in ids) <= len(ids) * _MAX_UNKNOWN_SHARE

    def encode(self, text: str) -> NDArray[np.float32]:
        """A unit vector for the start of the text.

        Texts go one at a time. On one thread a batch is no faster, and in a quantized model a
        text's vector would depend on the others in its batch.
        """
        ids = np.array([self._ids(text)], np.int64)
        feeds = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {name: feeds[name] for name in self._inputs})[0][0]
        if output.ndim == 2:
            output = output[0] if self._pools_first_token else output.mean(axis=0)
        vector: NDArray[np.float32] = (output / max(np.linalg.norm(output), 1e-12)).astype(np.float32)
        return vector

    def _ids(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text[:_MAX_CHARS], padding=None, truncation=self._truncation).ids)
