{{- if not (include "memstream.onRay" .) }}
apiVersion: v1
kind: Service
metadata: {{- include "memstream.metadata" (list . "") | nindent 2 }}
spec:
  selector: {{- include "memstream.componentSelector" (list . "api") | nindent 4 }}
  ports:
    - { name: http, port: 8000, targetPort: http }
{{- end }}
