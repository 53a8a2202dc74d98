{{- if .Values.vllm.enabled }}
apiVersion: ray.io/v1
kind: RayService
metadata: {{- include "memstream.metadata" (list . "models") | nindent 2 }}
spec: {{- include "memstream.rayService" (dict
  "root" .
  "component" "models"
  "config" (include "memstream.vllmConfig" .)
  "values" .Values.vllm
  "groups" (list "cpu" "gpu")
  "ports" list
  "forModels" true
) | nindent 2 }}
{{- end }}
