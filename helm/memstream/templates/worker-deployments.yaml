{{- range $worker, $_ := include "memstream.workers" . | fromYaml }}
{{- $values := get $.Values $worker }}
{{- $container := include "memstream.probed" (list "probes" 9100) | fromYaml | merge (dict "args" (list $worker)) }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "memstream.metadata" (list $ $worker) | nindent 2 }}
spec:
  {{- if not $values.autoscaling.enabled }}
  replicas: {{ $values.replicas }}
  {{- end }}
  selector:
    matchLabels: {{- include "memstream.componentSelector" (list $ $worker) | nindent 6 }}
  template: {{- include "memstream.pod" (dict "root" $ "component" $worker "values" $values "container" $container "spec" (dict "terminationGracePeriodSeconds" 60)) | nindent 4 }}
{{- end }}
