{{- if and .Values.podDisruptionBudget.enabled (eq .Values.profile "cluster") }}
{{- $onRay := include "memstream.onRay" . }}
{{- $components := include "memstream.workers" . | fromYaml | keys | sortAlpha }}
{{- if or (not $onRay) (gt (int .Values.ray.cpu.minReplicas) 1) }}{{ $components = append $components "api" }}{{ end }}
{{- range $component := $components }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "memstream.metadata" (list $ $component) | nindent 2 }}
spec:
  {{- if and $onRay (eq $component "api") }}
  {{- /* A RayCluster has no scale subresource, which maxUnavailable needs. */}}
  minAvailable: {{ sub $.Values.ray.cpu.minReplicas 1 }}
  {{- else }}
  maxUnavailable: 1
  {{- end }}
  {{- /* In an outage no pod is ready, which must not block the draining of a node. */}}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "memstream.componentSelector" (list $ $component) | nindent 6 }}
{{- end }}
{{- end }}
