{{- if .Values.monitoring.dashboards.enabled }}
{{- $_ := include "memstream.file" (list . "dashboards/latency.json") }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "memstream.metadata" (list . "dashboards") | nindent 2 }}
    {{- toYaml .Values.monitoring.dashboards.labels | nindent 4 }}
data:
  {{- /* The sidecar puts every ConfigMap's files in one folder. */}}
  {{- range $path, $_ := .Files.Glob "files/dashboards/*.json" }}
  memstream-{{ base $path }}: {{ $.Files.Get $path | fromJson | toJson | quote }}
  {{- end }}
{{- end }}
