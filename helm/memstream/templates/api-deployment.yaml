{{- if and .Values.api.enabled (not (include "memstream.onRay" .)) }}
{{- $container := include "memstream.probed" (list "http" 8000) | fromYaml }}
{{- /* Requests keep coming until every proxy has dropped the pod. */}}
{{- $_ := set $container "lifecycle" (dict "preStop" (dict "sleep" (dict "seconds" 5))) }}
{{- $pod := dict "root" . "component" "api" "values" .Values.api "container" $container "spec" (dict "terminationGracePeriodSeconds" 90) }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "memstream.metadata" (list . "api") | nindent 2 }}
spec:
  {{- if eq .Values.profile "embedded" }}
  {{- $_ := set $container "args" (list "serve" "--host" "0.0.0.0" "--data" "/data/memstream-data") }}
  {{- $_ := set $pod "claim" (.Values.persistence.existingClaim | default (printf "%s-data" (include "memstream.name" .))) }}
  replicas: 1
  strategy: { type: Recreate }
  {{- else }}
  {{- $_ := set $container "args" (list "cluster" "serve" "--host" "0.0.0.0") }}
  replicas: {{ .Values.api.replicas }}
  strategy:
    type: RollingUpdate
    rollingUpdate: { maxUnavailable: 0, maxSurge: 25% }
  {{- end }}
  selector:
    matchLabels: {{- include "memstream.componentSelector" (list . "api") | nindent 6 }}
  template: {{- include "memstream.pod" $pod | nindent 4 }}
{{- end }}
