# For each alert, series that must fire it at minute 20 with these labels and this summary, and series that must not.
# test_alerts.py makes a `promtool test rules` file of it. A sample comes each minute, and every series gets the job.
MemstreamApiDown:
  - series: { 'memstream_erasures_total{component="api"}': 0+0x5 stale, 'memstream_erasures_total{component="writer"}': 0+0x20 }
    labels: { component: api }
    summary: No API process answers Prometheus.
  - series: { 'memstream_erasures_total{component="api"}': 0+0x20 }

MemstreamErrors:
  - series:
      'memstream_request_seconds_count{route="/v1/context", status="200"}': 0+570x20
      'memstream_request_seconds_count{route="/v1/context", status="503"}': 0+30x20
    summary: 5% of calls fail with a 5xx status.
  - series:
      'memstream_request_seconds_count{route="/v1/context", status="200"}': 0+570x20
      'memstream_request_seconds_count{route="/v1/context", status="429"}': 0+300x20
      'memstream_request_seconds_count{route="/v1/context", status="503"}': 0+3x20
      'memstream_request_seconds_count{route="/readyz", status="503"}': 0+300x20

MemstreamRecallSlow:
  - series:
      'memstream_request_seconds_bucket{route="/v1/context", status="200", le="0.5"}': 0+540x20
      'memstream_request_seconds_bucket{route="/v1/context", status="200", le="1.0"}': 0+600x20
      'memstream_request_seconds_bucket{route="/v1/context", status="200", le="+Inf"}': 0+600x20
    summary: The 95th percentile of recall is 750ms, past its objective.
  - series:
      'memstream_request_seconds_bucket{route="/v1/context", status="200", le="0.05"}': 0+590x20
      'memstream_request_seconds_bucket{route="/v1/context", status="200", le="1.0"}': 0+600x20
      'memstream_request_seconds_bucket{route="/v1/context", status="200", le="+Inf"}': 0+600x20
      'memstream_request_seconds_bucket{route="/v1/messages", status="200", le="0.05"}': 0+0x20
      'memstream_request_seconds_bucket{route="/v1/messages", status="200", le="1.0"}': 0+600x20
      'memstream_request_seconds_bucket{route="/v1/messages", status="200", le="+Inf"}': 0+600x20

MemstreamWritesLate:
  - series:
      'memstream_consumer_lag_seconds{group="writers"}': 0+60x20
      'memstream_searchable_seconds_bucket{le="60.0"}': 5x20
      'memstream_searchable_seconds_bucket{le="+Inf"}': 5x20
    summary: Messages take 20m 0s to become searchable.
  - series:
      'memstream_searchable_seconds_bucket{le="60.0"}': 0+540x20
      'memstream_searchable_seconds_bucket{le="300.0"}': 0+600x20
      'memstream_searchable_seconds_bucket{le="+Inf"}': 0+600x20
    summary: Messages take 3m 0s to become searchable.
  - series:
      'memstream_consumer_lag_seconds{group="writers"}': 2x20
      'memstream_consumer_lag_seconds{group="consolidators"}': 900x20

MemstreamLagNearsRetention:
  - series: { 'memstream_consumer_lag_seconds{group="consolidators"}': 691200x18 0 0 }
    labels: { group: consolidators }
    summary: The consolidators are 8d 0h 0m 0s behind, over half of Kafka's retention.
  - series: { 'memstream_consumer_lag_seconds{group="writers"}': 259200x20 }

MemstreamConsumersAbsent:
  - series:
      'memstream_part_up{part="kafka", component="api"}': 1x20
      'memstream_erasures_total{component="writer"}': 0+0x5 stale
      'memstream_erasures_total{component="consolidator"}': 0+0x20
    labels: { component: writer }
    summary: No writer is running, so its log is not being read.
  # The embedded profile.
  - series: { 'memstream_erasures_total{component="api"}': 0+0x20 }

MemstreamDependencyDown:
  - series:
      'memstream_part_up{part="milvus", instance="a"}': 1x10 0x10
      'memstream_part_up{part="milvus", instance="b"}': 1x20
    labels: { part: milvus }
    summary: A process cannot use milvus.
  - series: { 'memstream_part_up{part="milvus"}': 1x19 0 }

MemstreamDeadLetters:
  - series: { memstream_dead_letters_total: 0+0x9 1x10 }
    summary: Events were set aside as invalid in the last hour.
  - series: { memstream_dead_letters_total: 4x20 }

MemstreamFallbacks:
  - series:
      'memstream_model_fallbacks_total{role="planner"}': 0+60x20
      'memstream_model_calls_total{role="planner", outcome="ok"}': 0+540x20
      'memstream_model_calls_total{role="planner", outcome="timeout"}': 0+60x20
    labels: { role: planner }
    summary: The planner keeps falling back to a simpler form.
  # Its Ray deployment does not answer.
  - series: { 'memstream_model_fallbacks_total{role="selector"}': 0+60x20 }
    labels: { role: selector }
    summary: The selector keeps falling back to a simpler form.
  - series:
      'memstream_model_fallbacks_total{role="planner"}': 0+6x20
      'memstream_model_calls_total{role="planner", outcome="ok"}': 0+600x20
      'memstream_model_fallbacks_total{role="writer"}': 0+0x9 1x10
