from prometheus_client.parser import text_string_to_metric_families

from memstream.calls import CALLS


def scrape(server):
    families = text_string_to_metric_families(server.http.get("/metrics").text)
    return {family.name: family for family in families if family.name.startswith("memstream_")}


def total(families, name, **labels):
    samples = [sample for family in families.values() for sample in family.samples]
    return sum(sample.value for sample in samples if sample.name == name and labels.items() <= sample.labels.items())


def test_the_metrics_have_their_names_and_types(server):
    kinds = {name.removeprefix("memstream_"): family.type for name, family in scrape(server).items()}
    histograms = dict.fromkeys(["stage_seconds", "request_seconds", "searchable_seconds"], "histogram")
    counters = dict.fromkeys(["messages", "model_fallbacks", "evictions", "erasures", "context_tokens"], "counter")
    assert (histograms | counters | {"cache_bytes": "gauge"}).items() <= kinds.items()


def test_work_is_counted_under_labels_that_no_request_can_choose(server):
    before, key = scrape(server), server.key("secret-tenant")
    server.post("messages", key, user_id="secret-user", messages=["I keep secret bees.", "Thanks!"])
    server.post("context", key, user_id="secret-user", query="secret bees")
    server.post("secret-route", key)
    server.post("flush", key, user_id="secret-user")
    after = scrape(server)

    def rise(name, **labels):
        return total(after, f"memstream_{name}", **labels) - total(before, f"memstream_{name}", **labels)

    assert [rise("messages_total", status=status) for status in ("stored", "skipped")] == [1, 1]
    assert [rise("stage_seconds_count", stage=stage) for stage in ("plan", "embed", "search", "select")] == [1] * 4
    assert rise("request_seconds_count", route="/v1/context", status="200") == 1
    assert rise("request_seconds_count", route="other", status="404") == 1
    routes = {sample.labels["route"] for sample in after["memstream_request_seconds"].samples}
    pages = {"/healthz", "/readyz", "/metrics", "/openapi.json", "/ui", "/ui/graph", "/mcp"}
    assert routes <= {"other", *pages, *(call.path for call in CALLS)}
    assert "secret" not in server.http.get("/metrics").text


def test_tenants_are_named_only_when_that_is_asked_for(start):
    server = start(tenant_metrics=True, tenant_limits={"metered": {"messages_per_day": 2}})
    key = server.key("metered")
    for _ in range(2):
        server.post("messages", key, messages=["I keep bees.", "I keep goats."])
    after = scrape(server)

    assert total(after, "memstream_tenant_messages_total", tenant="metered") == 2
    for status in ("200", "429"):
        assert total(after, "memstream_tenant_requests_total", tenant="metered", status=status) == 1
