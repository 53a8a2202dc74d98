"""Every metric. Labels take values from short fixed lists: never text or user ids."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, get_args

from prometheus_client import Counter, Gauge, Histogram

from memstream import timings
from memstream.models.settings import ModelRole

Stage = Literal["scene", "plan", "embed", "search", "abstract", "select", "pack", "answer", "write", "consolidate"]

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
# role, here and in the next four: planner, selector, writer, reader or consolidator.
FALLBACKS = Counter("memstream_model_fallbacks", "Times that a simpler form took over a role.", ["role"])
# outcome: ok, or one of `models.chat.Failure`.
MODEL_CALLS = Counter("memstream_model_calls", "Calls of a generative model, by outcome.", ["role", "outcome"])
MODEL_SECONDS = Histogram("memstream_model_seconds", "Time for one call, with its retries.", ["role"], buckets=_SLOW)
# kind: prompt, completion, or cached for the part of a prompt that a prefix cache served.
MODEL_TOKENS = Counter("memstream_model_tokens", "Tokens, as the endpoint counts them.", ["role", "kind"])
MODEL_CIRCUIT_OPEN = Gauge("memstream_model_circuit_open", "Whether a role has stopped calling its endpoint.", ["role"])
# role: planner, selector, writer or reader.
MODEL_DROPPED = Counter("memstream_model_dropped", "Parts of replies that their source did not support.", ["role"])
# tenant: "all", unless `tenant_metrics` is set. Tenants come from keys alone, so a request cannot add one.
TENANT_REQUESTS = Counter("memstream_tenant_requests", "Requests by tenant and HTTP status.", ["tenant", "status"])
TENANT_MESSAGES = Counter("memstream_tenant_messages", "Messages accepted, by tenant.", ["tenant"])
EVICTIONS = Counter("memstream_evictions", "Memories dropped to keep a user within capacity.")
ERASURES = Counter("memstream_erasures", "Erasures carried out, those of corrected text included.")
CONTEXT_TOKENS = Counter("memstream_context_tokens", "Tokens returned by context calls.")
BATCH_SECONDS = Histogram("memstream_consolidation_batch_seconds", "Time for one user's batch.", buckets=_SLOW)
# outcome: ok, or failed for a try that will be repeated.
BATCHES = Counter("memstream_consolidation_batches", "Batches by outcome.", ["outcome"])
CONSOLIDATED = Counter("memstream_consolidated_episodes", "Episodes that batches have read.")
BUFFERED = Gauge("memstream_consolidation_buffered", "Notices in batches that are open or under way.")
INSIGHTS = Counter("memstream_insights", "Insights written.")
# item: node or edge. change: added or removed.
GRAPH_CHANGES = Counter("memstream_graph_changes", "The growth of the knowledge graph.", ["item", "change"])
KNOWLEDGE_REFUSED = Counter("memstream_knowledge_refused", "Statements that de-identification kept out.")
GRAPH_FAILURES = Counter("memstream_graph_failures", "Searches that went on without the graph.")
# group: "writers" or "consolidators". partition: one of the topic's that this process has.
CONSUMER_LAG = Gauge("memstream_consumer_lag", "Events that are logged and not yet applied.", ["group", "partition"])
CONSUMER_LAG_SECONDS = Gauge("memstream_consumer_lag_seconds", "The age of the oldest event in hand.", ["group"])
DEAD_LETTERS = Counter("memstream_dead_letters", "Invalid events that were set aside.")
# part: kafka, milvus or nebula.
PART_UP = Gauge("memstream_part_up", "Whether this process reaches a service that it needs.", ["part"])
CACHE_BYTES = Gauge("memstream_cache_bytes", "The estimated size of the cached search indexes.")

# A series that exists from the start has a rate from its first event.
for _stage in get_args(Stage):
    STAGE_SECONDS.labels(_stage)
for _status in ("stored", "skipped", "conflict", "failed", "duplicate"):
    MESSAGES.labels(_status)
for _outcome in ("ok", "failed"):
    BATCHES.labels(_outcome)
for _item in ("node", "edge"):
    for _change in ("added", "removed"):
        GRAPH_CHANGES.labels(_item, _change)
for _role in get_args(ModelRole):
    FALLBACKS.labels(_role)
    MODEL_CIRCUIT_OPEN.labels(_role)


@contextmanager
def timed(stage: Stage) -> Iterator[None]:
    started = time.perf_counter()
    try:
        yield
    finally:
        seconds = time.perf_counter() - started
        STAGE_SECONDS.labels(stage).observe(seconds)
        timings.note(stage, seconds)
