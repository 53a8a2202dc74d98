{{- if and .Values.api.enabled (include "memstream.onRay" .) }}
apiVersion: ray.io/v1
kind: RayService
metadata: {{- include "memstream.metadata" (list . "") | nindent 2 }}
spec: {{- include "memstream.rayService" (dict
  "root" .
  "component" "api"
  "config" (include "memstream.apiConfig" .)
  "values" .Values.ray
  "groups" (list "cpu")
  "ports" (list (dict "name" "probes" "containerPort" 9100))
) | nindent 2 }}
{{- end }}
