{{- if .Values.monitoring.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {{- include "memstream.metadata" (list . "") | nindent 2 }}
    {{- with .Values.monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels: {{- include "memstream.selector" . | nindent 6 }}
  podMetricsEndpoints:
    {{- /* http: a plain API. probes: a worker, or an API replica on Ray. metrics: Ray's and vLLM's own. */}}
    {{- range list "http" "probes" "metrics" }}
    - port: {{ . }}
      interval: {{ $.Values.monitoring.interval }}
      relabelings:
        - { targetLabel: job, replacement: {{ include "memstream.job" $ | quote }} }
        - { targetLabel: component, sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component] }
    {{- end }}
{{- end }}
