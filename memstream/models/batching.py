"""Lets concurrent queries share a run of the embedder."""

import threading
from collections.abc import Sequence
from concurrent.futures import Future

import numpy as np

from memstream import metrics
from memstream.models.embedder import Embedder, Vectors

_MAX_TEXTS = 32
SHARED_CHARS = 160  # A batch is padded to its longest text, so a long one runs alone.


class BatchingEmbedder:
    """No query waits for company: a batch is whatever arrived while the last one ran."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._waiting: list[tuple[Sequence[str], Future[Vectors]]] = []
        self._turn = threading.Condition()
        self._is_running = False

    @property
    def identity(self) -> str:
        return self._embedder.identity

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        return self._embedder.embed_passages(texts)

    def embed_queries(self, texts: Sequence[str]) -> Vectors:
        if max(map(len, texts)) > SHARED_CHARS:
            return self._embedder.embed_queries(texts)
        own: Future[Vectors] = Future()
        with self._turn:
            self._waiting.append((texts, own))
        while True:
            with self._turn:
                self._turn.wait_for(lambda: own.done() or not self._is_running)
                if own.done():
                    return own.result()
                batch, self._waiting = self._waiting[:_MAX_TEXTS], self._waiting[_MAX_TEXTS:]
                self._is_running = True
            try:
                self._run(batch)
            finally:
                with self._turn:
                    self._is_running = False
                    self._turn.notify_all()

    def _run(self, batch: list[tuple[Sequence[str], Future[Vectors]]]) -> None:
        metrics.EMBED_BATCH.observe(len(batch))
        try:
            vectors = self._embedder.embed_queries([text for texts, _ in batch for text in texts])
        except BaseException as error:  # noqa: BLE001 - every caller in the batch raises it.
            for _, future in batch:
                future.set_exception(error)
            return
        ends = np.cumsum([len(texts) for texts, _ in batch])
        for (_, future), own in zip(batch, np.split(vectors, ends[:-1]), strict=True):
            future.set_result(own)
