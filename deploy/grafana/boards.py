"""What each dashboard shows. `generate.py` turns this into Grafana's JSON."""

from typing import NamedTuple

_CALLS = 'route=~"/v1/.+"'
_RECALL = 'route=~"/v1/(context|search)", status="200"'


class Panel(NamedTuple):
    """`queries` maps a legend to its PromQL."""

    title: str
    unit: str
    description: str
    queries: dict[str, str]


def _series(metric: str, where: str = "") -> str:
    name = metric if ":" in metric else f"memstream_{metric}"
    return name + "{" + ", ".join(filter(None, ['job="$job"', where])) + "}"


def _rate(metric: str, by: str = "", where: str = "") -> str:
    return f"sum by ({by}) (rate({_series(metric, where)}[$__rate_interval]))"


def _quantile(share: float, histogram: str, by: str = "", where: str = "") -> str:
    return f"histogram_quantile({share}, {_rate(f'{histogram}_bucket', ', '.join(filter(None, ['le', by])), where)})"


def _percentiles(histogram: str, where: str = "") -> dict[str, str]:
    return {f"p{rank}": _quantile(rank / 100, histogram, where=where) for rank in (50, 95, 99)}


def _mean(histogram: str, by: str = "", where: str = "") -> str:
    return f"{_rate(f'{histogram}_sum', by, where)} / {_rate(f'{histogram}_count', by, where)}"


def _lag(group: str) -> list[Panel]:
    where = f'group="{group}"'
    lag = _series("consumer_lag", where)
    return [
        Panel(
            f"Events waiting for the {group}",
            "short",
            "Cluster only. If one partition holds most of the lag, more processes will not help.",
            {"all": f"sum(max by (partition) ({lag}))", "worst partition": f"max({lag})"},
        ),
        Panel(
            f"How far behind the {group} are",
            "s",
            "Cluster only. The age of the oldest event in hand. Past Kafka's retention, events are lost.",
            {"age": f"max({_series('consumer_lag_seconds', where)})"},
        ),
    ]


_LATENCY = [
    Panel(
        "Recall",
        "s",
        "Whole context and search requests, within the server. The objective is for p95.",
        _percentiles("request_seconds", _RECALL) | {"objective": _series("memstream:recall_objective:seconds")},
    ),
    Panel(
        "Routes, p95",
        "s",
        "A change that waits includes the writer's time.",
        {"{{route}}": _quantile(0.95, "request_seconds", "route", _CALLS)},
    ),
    Panel(
        "Stages of a query, mean",
        "s",
        "What a request takes beyond their sum is mostly queueing.",
        {"{{stage}}": _mean("stage_seconds", "stage", 'stage!~"write|consolidate"')},
    ),
    Panel(
        "Stages of a query, p95",
        "s",
        "scene, search and abstract read the stores. plan, select and answer include any model's time.",
        {"{{stage}}": _quantile(0.95, "stage_seconds", "stage", 'stage!~"write|consolidate"')},
    ),
]

_THROUGHPUT = [
    Panel(
        "Calls by route",
        "reqps",
        "Probes are left out.",
        {"{{route}}": _rate("request_seconds_count", "route", _CALLS)},
    ),
    Panel(
        "Calls by status",
        "reqps",
        "202: accepted and pending. 429: a tenant's limit. 503: overload or an outage.",
        {"{{status}}": _rate("request_seconds_count", "status", _CALLS)},
    ),
    Panel("Messages by outcome", "ops", "Small talk is skipped.", {"{{status}}": _rate("messages_total", "status")}),
    Panel(
        "Tokens in a context",
        "short",
        "The mean size of what is put into prompts.",
        {
            "tokens": _rate("context_tokens_total")
            + " / "
            + _rate("request_seconds_count", where='route="/v1/context", status="200"')
        },
    ),
    Panel(
        "CPU",
        "short",
        "Cores in use by each process.",
        {"{{component}} {{instance}}": 'rate(process_cpu_seconds_total{job="$job"}[$__rate_interval])'},
    ),
    Panel(
        "Memory",
        "bytes",
        "Each process's resident size, and the embedded profile's cache of search indexes.",
        {
            "{{component}} {{instance}}": 'process_resident_memory_bytes{job="$job"}',
            "index cache": f"sum({_series('cache_bytes')})",
        },
    ),
]

_WRITES = [
    Panel(
        "Time to searchable",
        "s",
        "From a message's acceptance. The objective is for p95.",
        _percentiles("searchable_seconds") | {"objective": _series("memstream:searchable_objective:seconds")},
    ),
    Panel("Time to write a batch", "s", "In one writer.", _percentiles("stage_seconds", 'stage="write"')),
    *_lag("writers"),
    Panel(
        "Erasures, evictions and dead letters",
        "ops",
        "Evictions mean that users are at `capacity`.",
        {name.replace("_", " "): _rate(f"{name}_total") for name in ("erasures", "evictions", "dead_letters")},
    ),
    Panel(
        "Dependencies",
        "percentunit",
        "Cluster only. The share of processes that can use each.",
        {"{{part}}": f"avg by (part) ({_series('part_up')})"},
    ),
]

_TENANTS = [
    Panel(
        title,
        unit,
        "The ten busiest. Without the setting `tenant_metrics`, every tenant counts as `all`.",
        {"{{tenant}}": f"topk(10, {_rate(metric, 'tenant', where)})"},
    )
    for title, unit, metric, where in (
        ("Calls", "reqps", "tenant_requests_total", ""),
        ("Messages accepted", "ops", "tenant_messages_total", ""),
        ("Calls refused by a rate or a quota", "reqps", "tenant_requests_total", 'status="429"'),
        ("Calls that failed otherwise", "reqps", "tenant_requests_total", 'status=~"[45]..", status!="429"'),
    )
]

_MODELS = [
    Panel(
        "Fallbacks",
        "ops",
        "A simpler form took over the role. The caller got a result all the same.",
        {"{{role}}": _rate("model_fallbacks_total", "role")},
    ),
    Panel(
        "Calls by outcome",
        "ops",
        "Generative roles only. The runbook explains each outcome.",
        {"{{role}} {{outcome}}": _rate("model_calls_total", "role, outcome")},
    ),
    Panel("Time for a call, p95", "s", "With its retries.", {"{{role}}": _quantile(0.95, "model_seconds", "role")}),
    Panel(
        "Tokens",
        "ops",
        "cached is the part of prompt that the endpoint's prefix cache served.",
        {"{{role}} {{kind}}": _rate("model_tokens_total", "role, kind")},
    ),
    Panel(
        "Open circuits",
        "short",
        "Processes that have stopped calling a failing endpoint for now.",
        {"{{role}}": f"sum by (role) ({_series('model_circuit_open')})"},
    ),
    Panel(
        "Unsupported output",
        "ops",
        "Parts of replies that were dropped because their source did not support them.",
        {"{{role}}": _rate("model_dropped_total", "role")},
    ),
]

_CONSOLIDATION = [
    Panel(
        "Episodes and insights",
        "ops",
        "What consolidation read, and what it made of it.",
        {"episodes": _rate("consolidated_episodes_total"), "insights": _rate("insights_total")},
    ),
    Panel(
        "Batches",
        "ops",
        "A batch that fails is tried again.",
        {"{{outcome}}": _rate("consolidation_batches_total", "outcome")},
    ),
    Panel("Time for a batch", "s", "Off the reply path.", _percentiles("consolidation_batch_seconds")),
    Panel(
        "Buffered notices",
        "short",
        "Those that wait for enough turns, or for a pause in the chat.",
        {"notices": f"sum({_series('consolidation_buffered')})"},
    ),
    Panel(
        "Graph changes",
        "ops",
        "Erasure and decay remove nodes and edges.",
        {"{{item}}s {{change}}": _rate("graph_changes_total", "item, change")},
    ),
    Panel(
        "Kept out of the graph, and searches without it",
        "ops",
        "Statements that de-identification refused, and queries that the graph failed.",
        {"refused": _rate("knowledge_refused_total"), "degraded searches": _rate("graph_failures_total")},
    ),
    *_lag("consolidators"),
]

BOARDS = {
    "latency": _LATENCY,
    "throughput": _THROUGHPUT,
    "writes": _WRITES,
    "tenants": _TENANTS,
    "models": _MODELS,
    "consolidation": _CONSOLIDATION,
}
