"""Sentence embeddings from an ONNX model, on the CPU."""

import hashlib
import os
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from memstream.errors import InvalidInputError, UnavailableError
from memstream.models.hub import model_files
from memstream.settings import Settings

Vectors = NDArray[np.float32]

_MAX_TOKENS = 256


class Embedder(Protocol):
    """Turns texts into unit vectors, one row each. Safe to call from many threads."""

    @property
    def identity(self) -> str:
        """Names the weights. Vectors of different identities cannot be compared."""

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        """For what is stored: a text's vector does not depend on the other texts."""

    def embed_queries(self, texts: Sequence[str]) -> Vectors:
        """For what is asked: texts may share a batch, which moves their vectors slightly."""


class OnnxEmbedder:
    def __init__(self, model: Path, tokenizer: Path, threads: int) -> None:
        onnxruntime = _runtime()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            weights = model.read_bytes()
            self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
            spec = Tokenizer.from_file(str(tokenizer))
        except Exception as error:  # Both libraries raise direct subclasses of Exception.
            raise UnavailableError(f"cannot load the embedder at {model}: {error}") from error
        self._tokenizer = _unpadded(spec)
        self._inputs = [item.name for item in self._session.get_inputs()]
        self.dimension = int(self.embed_queries([""]).shape[1])
        self.identity = f"sha256:{hashlib.sha256(weights).hexdigest()[:16]}/{self.dimension}"

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        # An int8 model scales activations over its whole batch. Alone, a replayed turn gets the same vector.
        vectors = np.empty((len(texts), self.dimension), np.float32)
        for at, text in enumerate(texts):
            vectors[at] = self.embed_queries([text])[0]
        return vectors

    def embed_queries(self, texts: Sequence[str]) -> Vectors:
        encoded = [self._tokenizer.encode(text).ids for text in texts]
        encoded = [ids if len(ids) <= _MAX_TOKENS else [*ids[: _MAX_TOKENS - 1], ids[-1]] for ids in encoded]
        input_ids = np.zeros((len(texts), max(map(len, encoded))), np.int64)
        mask = np.zeros_like(input_ids)
        for at, ids in enumerate(encoded):
            input_ids[at, : len(ids)] = ids
            mask[at, : len(ids)] = 1
        feed = {"input_ids": input_ids, "attention_mask": mask, "token_type_ids": np.zeros_like(mask)}
        states = self._session.run(None, {name: feed[name] for name in self._inputs})[0]
        pooled = (mask[:, None, :].astype(np.float32) @ states)[:, 0]
        unit: Vectors = pooled / np.linalg.norm(pooled, axis=1, keepdims=True)
        return unit


def _runtime() -> Any:
    """Unless told before its import, ONNX Runtime keeps a device id on disk and reports its use to Microsoft."""
    is_quiet = os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1") == "1"
    import onnxruntime

    if is_quiet:  # The program may have imported it first.
        onnxruntime.disable_telemetry_events()
    return onnxruntime


def _unpadded(spec: Any) -> Any:
    if hasattr(spec, "compile"):
        spec.padding = spec.truncation = None
        return spec.compile()
    # vLLM needs tokenizers from before 1.0.
    spec.no_padding()
    spec.no_truncation()
    return spec


def load_embedder(settings: Settings) -> Embedder:
    """Loads the embedder once for the process, and downloads it if it is not on this machine yet."""
    embedder = _load(settings.embedder, settings.embedder_file, settings.embedder_threads)
    if embedder.dimension != settings.embedder_dimension:
        raise InvalidInputError(
            f"{settings.embedder} makes vectors of {embedder.dimension} numbers, "
            f"but the setting embedder_dimension is {settings.embedder_dimension}"
        )
    return embedder


@lru_cache(maxsize=2)
def _load(source: str, file: str, threads: int) -> OnnxEmbedder:
    model, tokenizer = model_files(source, [file, "tokenizer.json"])
    return OnnxEmbedder(model, tokenizer, threads)
