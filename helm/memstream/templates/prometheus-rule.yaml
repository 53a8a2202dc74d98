{{- $monitoring := .Values.monitoring }}
{{- if $monitoring.enabled }}
{{- $job := include "memstream.job" . }}
{{- $text := include "memstream.file" (list . "rules.yml") }}
{{- if not (include "memstream.workers" . | fromYaml).consolidator }}
{{- $text = regexReplaceAll `\s+or absent\(.*component="consolidator"\}\)` $text "" }}
{{- end }}
{{- $rules := $text | replace `job="memstream"` (printf "job=%q" $job) | fromYaml }}
{{- $seconds := dict
  "memstream:recall_objective:seconds" $monitoring.recallObjective
  "memstream:searchable_objective:seconds" $monitoring.searchableObjective
  "memstream:kafka_retention:seconds" (mul .Values.kafka.retentionDays 86400)
}}
{{- range $rules.groups }}
{{- range $rule := .rules }}
{{- if $rule.record }}
{{- $_ := set $rule "expr" (printf "vector(%v)" (get $seconds $rule.record)) }}
{{- $_ := set $rule.labels "job" $job }}
{{- else }}
{{- $_ := set $rule.labels "namespace" $.Release.Namespace }}
{{- $_ := set $rule.annotations "runbook_url" (replace "docs/runbook.md" $monitoring.runbookUrl $rule.annotations.runbook_url) }}
{{- end }}
{{- end }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "memstream.metadata" (list . "") | nindent 2 }}
    {{- with $monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec: {{- toYaml $rules | nindent 2 }}
{{- end }}
