# Targets need the labels job="memstream" and component (api, writer or consolidator).
# The chart reads this file, and sets the job, the objectives and the runbook's address from its values.
groups:
  - name: memstream-objectives
    rules:
      - record: memstream:recall_objective:seconds
        expr: vector(0.25)
        labels: { job: memstream }
      - record: memstream:searchable_objective:seconds
        expr: vector(60)
        labels: { job: memstream }
      # Keep it equal to the topics' retention.
      - record: memstream:kafka_retention:seconds
        expr: vector(604800)
        labels: { job: memstream }

  - name: memstream-alerts
    rules:
      - alert: MemstreamApiDown
        expr: absent(memstream_erasures_total{job="memstream", component="api"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No API process answers Prometheus.
          runbook_url: docs/runbook.md#memstreamapidown

      - alert: MemstreamErrors
        expr: |
          sum by (job) (rate(memstream_request_seconds_count{job="memstream", route=~"/v1/.+", status=~"5.."}[5m]))
            / sum by (job) (rate(memstream_request_seconds_count{job="memstream", route=~"/v1/.+"}[5m]))
            > 0.01
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "{{ $value | humanizePercentage }} of calls fail with a 5xx status."
          runbook_url: docs/runbook.md#memstreamerrors

      - alert: MemstreamRecallSlow
        expr: |
          histogram_quantile(0.95, sum by (job, le) (
            rate(memstream_request_seconds_bucket{job="memstream", route=~"/v1/(context|search)", status="200"}[5m])
          )) > on (job) memstream:recall_objective:seconds{job="memstream"}
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "The 95th percentile of recall is {{ $value | humanizeDuration }}, past its objective."
          runbook_url: docs/runbook.md#memstreamrecallslow

      # A writer that is stuck reports no time to searchable, and the embedded one reports no lag.
      - alert: MemstreamWritesLate
        expr: |
          max by (job) (
            memstream_consumer_lag_seconds{job="memstream", group="writers"}
            or histogram_quantile(0.95, sum by (job, le) (
              rate(memstream_searchable_seconds_bucket{job="memstream"}[5m])
            ))
          ) > on (job) memstream:searchable_objective:seconds{job="memstream"}
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Messages take {{ $value | humanizeDuration }} to become searchable."
          runbook_url: docs/runbook.md#memstreamwriteslate

      # The gauge is 0 between batches, and while a consumer restarts.
      - alert: MemstreamLagNearsRetention
        expr: |
          max by (job, group) (max_over_time(memstream_consumer_lag_seconds{job="memstream"}[10m]))
            > on (job) group_left () 0.5 * memstream:kafka_retention:seconds{job="memstream"}
        labels: { severity: critical }
        annotations:
          summary: "The {{ $labels.group }} are {{ $value | humanizeDuration }} behind, over half of Kafka's retention."
          runbook_url: docs/runbook.md#memstreamlagnearsretention

      # With no consumer left, nothing reports the lag.
      - alert: MemstreamConsumersAbsent
        expr: |
          (
            absent(memstream_erasures_total{job="memstream", component="writer"})
            or absent(memstream_erasures_total{job="memstream", component="consolidator"})
          ) and on (job) memstream_part_up{job="memstream", part="kafka"}
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "No {{ $labels.component }} is running, so its log is not being read."
          runbook_url: docs/runbook.md#memstreamconsumersabsent

      - alert: MemstreamDependencyDown
        expr: min by (job, part) (memstream_part_up{job="memstream"}) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "A process cannot use {{ $labels.part }}."
          runbook_url: docs/runbook.md#memstreamdependencydown

      - alert: MemstreamDeadLetters
        expr: sum by (job) (increase(memstream_dead_letters_total{job="memstream"}[1h])) > 0
        labels: { severity: warning }
        annotations:
          summary: Events were set aside as invalid in the last hour.
          runbook_url: docs/runbook.md#memstreamdeadletters

      # A role without a model makes no calls, so for it the first test alone decides.
      - alert: MemstreamFallbacks
        expr: |
          sum by (job, role) (rate(memstream_model_fallbacks_total{job="memstream"}[5m])) > 1 / 60
            unless sum by (job, role) (rate(memstream_model_fallbacks_total{job="memstream"}[5m]))
              < 0.05 * sum by (job, role) (rate(memstream_model_calls_total{job="memstream"}[5m]))
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "The {{ $labels.role }} keeps falling back to a simpler form."
          runbook_url: docs/runbook.md#memstreamfallbacks
