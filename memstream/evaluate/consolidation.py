"""Measures consolidation on a benchmark's chat: `python -m memstream.evaluate.consolidation {locomo|beam} PATH`."""

import json
import statistics
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import click

from memstream.embedded import Embedded
from memstream.evaluate.corpora import READERS, Conversation, Split, read_corpus
from memstream.requests import AddRequest, FlushRequest
from memstream.rows import Scope
from memstream.settings import Settings

_TENANT = "default"


def measure(conversations: Sequence[Conversation], settings: Settings) -> dict[str, float]:
    """A batch is timed from its closing until its insights are written. Every node counts, as if k were 1."""
    size = settings.consolidation_turns
    # A batch then closes only when it is flushed, after its turns are written.
    held = settings.model_copy(update={"knowledge_min_users": 1, "consolidation_turns": size + 1})
    seconds = []
    with tempfile.TemporaryDirectory() as folder, closing(Embedded(Path(folder), held)) as embedded:
        engine = embedded.engine
        for chat in conversations:
            turns = [(session, message) for session, messages in chat.sessions.items() for message in messages]
            for at in range(0, len(turns), size):
                for session, message in turns[at : at + size]:
                    request = {"user_id": chat.id, "session_id": session, "messages": [message]}
                    engine.add(_TENANT, AddRequest.model_validate(request))
                embedded.wait_until(embedded.log.barrier(None), None)
                started = time.perf_counter()
                embedded.wait_until(engine.barrier(_TENANT, FlushRequest()), None)
                seconds.append(time.perf_counter() - started)
        count = sum(len(chat.messages) for chat in conversations)
        graph = engine.knowledge_graph(_TENANT, 32 * count)
        insights = sum(len(embedded.store.scan(Scope(_TENANT, chat.id).key, "insight")) for chat in conversations)
    return {
        "turns": count,
        "batches": len(seconds),
        "batch_median_ms": round(1000 * statistics.median(seconds), 1),
        "batch_p95_ms": round(1000 * sorted(seconds)[int(0.95 * len(seconds))], 1),
        "insights": insights,
        "nodes": len(graph.nodes),
        "edges": len(graph.edges),
        "nodes_per_turn": round(len(graph.nodes) / count, 4),
    }


@click.command()
@click.argument("corpus", type=click.Choice(list(READERS)))
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--split", type=click.Choice(["test", "tune", "all"]), default="test", show_default=True)
def main(corpus: str, path: Path, split: Split) -> None:
    click.echo(json.dumps(measure(read_corpus(corpus, path, split), Settings()), indent=2))


if __name__ == "__main__":
    main()
