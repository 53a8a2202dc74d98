{{- $ingress := .Values.ingress }}
{{- if $ingress.enabled }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {{- include "memstream.metadata" (list . "") | nindent 2 }}
  {{- with $ingress.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with $ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with $ingress.tlsSecret }}
  tls:
    - { hosts: [{{ quote $ingress.host }}], secretName: {{ quote . }} }
  {{- end }}
  rules:
    - host: {{ required "set ingress.host" $ingress.host | quote }}
      http:
        paths:
          {{- range $ingress.paths }}
          - path: {{ quote . }}
            pathType: Prefix
            backend:
              service: { name: {{ include "memstream.service" $ }}, port: { number: 8000 } }
          {{- end }}
{{- end }}
