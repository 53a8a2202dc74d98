"""Every metric. Labels take values from short fixed lists: never text, user ids or tenants."""

from typing import Literal, get_args

from prometheus_client import Counter, Gauge, Histogram
from prometheus_client.context_managers import Timer

Stage = Literal["plan", "embed", "search", "select", "pack", "write", "consolidate"]

_FAST = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)
_SLOW = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 1800)

STAGE_SECONDS = Histogram("memstream_stage_seconds", "Time in one stage.", ["stage"], buckets=_FAST)
SEARCHABLE_SECONDS = Histogram(
    "memstream_searchable_seconds", "Time from a message's acceptance until it is searchable.", buckets=_SLOW
)
# route: a path of the API, or "other". status: the HTTP status.
REQUEST_SECONDS = Histogram(
    "memstream_request_seconds", "Time for a whole request.", ["route", "status"], buckets=_FAST
)
EMBED_BATCH = Histogram(
    "memstream_embed_batch_size", "Queries in one run of the embedder.", buckets=(1, 2, 4, 8, 16, 32)
)
# status: stored, skipped, conflict, failed, or duplicate for a message that was already there.
MESSAGES = Counter("memstream_messages", "Messages by outcome.", ["status"])
# role: writer.
FALLBACKS = Counter("memstream_model_fallbacks", "Times that a simpler form took over a role.", ["role"])
EVICTIONS = Counter("memstream_evictions", "Memories dropped to keep a user within capacity.")
ERASURES = Counter("memstream_erasures", "Erasures carried out, those of corrected text included.")
CONTEXT_TOKENS = Counter("memstream_context_tokens", "Tokens returned by context calls.")
CACHE_BYTES = Gauge("memstream_cache_bytes", "The estimated size of the cached search indexes.")

# A series that exists from the start has a rate from its first event.
for _stage in get_args(Stage):
    STAGE_SECONDS.labels(_stage)
for _status in ("stored", "skipped", "conflict", "failed", "duplicate"):
    MESSAGES.labels(_status)
FALLBACKS.labels("writer")


def timed(stage: Stage) -> Timer:
    return STAGE_SECONDS.labels(stage).time()
