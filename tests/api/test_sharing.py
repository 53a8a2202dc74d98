import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from memstream.api.lanes import Lane
from memstream.models.batching import BatchingEmbedder
from tests.serving import until


class Numbers:
    """A text's vector is the number that it spells. The first run waits for `gate`."""

    def __init__(self):
        self.gate, self.runs = threading.Event(), []

    def embed_queries(self, texts):
        self.runs.append(sorted(texts))
        self.gate.wait(60)
        return np.array([[float(text)] for text in texts])


def embed_behind_another(*queries):
    model = Numbers()
    embedder = BatchingEmbedder(model)
    with ThreadPoolExecutor(8) as pool:
        pool.submit(embedder.embed_queries, ["0"])
        until(lambda: model.runs)
        futures = [pool.submit(embedder.embed_queries, texts) for texts in queries]
        until(lambda: len(embedder._waiting) == len(queries))
        model.gate.set()
    return embedder, model.runs, futures


def test_queries_that_arrive_during_a_run_share_the_next():
    _, runs, futures = embed_behind_another(["1"], ["2", "3"], ["4"])
    assert runs == [["0"], ["1", "2", "3", "4"]]
    assert [future.result().tolist() for future in futures] == [[[1]], [[2], [3]], [[4]]]


def test_a_failed_batch_fails_its_callers_and_no_later_one():
    embedder, _, futures = embed_behind_another(["1"], ["x"])
    assert [type(future.exception()) for future in futures] == [ValueError, ValueError]
    assert embedder.embed_queries(["5"]).tolist() == [[5]]


@pytest.mark.parametrize(("cancelled", "expected"), [(None, "a0 a1 b0 a2 b1 a3"), (1, "a0 b0 a2 b1 a3")])
def test_a_lane_takes_tenants_in_turn(cancelled, expected):
    done, lane = [], Lane("test", 1)

    async def run():
        names = ["a0", "a1", "a2", "a3", "b0", "b1"]
        tasks = [asyncio.create_task(lane.run(name[0], lambda name=name: done.append(name))) for name in names]
        await asyncio.sleep(0)
        if cancelled:
            tasks[cancelled].cancel()
        await asyncio.wait(tasks)

    asyncio.run(run())
    lane.close()
    assert " ".join(done) == expected


def test_searches_are_answered_while_another_tenants_import_holds_the_writer(server, embedder):
    importer, reader = server.key("importer"), server.key("reader")
    server.post("messages", reader, messages="I keep bees.")
    embedder.writer_gate.clear()
    assert server.post("messages", importer, messages=["I keep hens. " * 2000] * 3, wait=False).status_code == 202
    assert "I keep bees." in server.post("context", reader, query="bees").json()["text"]
