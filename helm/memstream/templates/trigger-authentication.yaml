{{- $kafka := .Values.kafka }}
{{- $scales := or .Values.writer.autoscaling.enabled .Values.consolidator.autoscaling.enabled }}
{{- if and (eq .Values.profile "cluster") $scales (or $kafka.existingSecret $kafka.caSecret $kafka.clientCertSecret) }}
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata: {{- include "memstream.metadata" (list . "kafka") | nindent 2 }}
spec:
  secretTargetRef:
    {{- with $kafka.existingSecret }}
    - { parameter: username, name: {{ quote . }}, key: username }
    - { parameter: password, name: {{ quote . }}, key: password }
    {{- end }}
    {{- with $kafka.caSecret }}
    - { parameter: ca, name: {{ quote . }}, key: ca.crt }
    {{- end }}
    {{- with $kafka.clientCertSecret }}
    - { parameter: cert, name: {{ quote . }}, key: tls.crt }
    - { parameter: key, name: {{ quote . }}, key: tls.key }
    {{- end }}
{{- end }}
