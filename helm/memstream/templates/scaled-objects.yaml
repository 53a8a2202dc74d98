{{- $kafka := .Values.kafka }}
{{- range $worker, $topic := include "memstream.workers" . | fromYaml }}
{{- $scaling := (get $.Values $worker).autoscaling }}
{{- if $scaling.enabled }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {{- include "memstream.metadata" (list $ $worker) | nindent 2 }}
spec:
  scaleTargetRef:
    name: {{ include "memstream.name" $ }}-{{ $worker }}
  minReplicaCount: {{ $scaling.minReplicas }}
  maxReplicaCount: {{ $scaling.maxReplicas }}
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        {{- /* Each change of size pauses the group for a rebalance. */}}
        scaleDown: { stabilizationWindowSeconds: 600 }
  triggers:
    - type: kafka
      metadata:
        bootstrapServers: {{ $kafka.servers | quote }}
        topic: {{ $.Values.clusterName }}-{{ $topic }}-{{ $kafka.generation }}
        consumerGroup: {{ $.Values.clusterName }}-{{ $worker }}s-{{ $kafka.generation }}
        lagThreshold: {{ $scaling.lagThreshold | int64 | quote }}
        offsetResetPolicy: earliest
        {{- /* While a store is down, more consumers would only wait too. */}}
        excludePersistentLag: "true"
        tls: {{ hasSuffix "SSL" $kafka.protocol | ternary "enable" "disable" }}
        {{- if hasPrefix "SASL" $kafka.protocol }}
        sasl: {{ get (dict "PLAIN" "plaintext" "SCRAM-SHA-256" "scram_sha256" "SCRAM-SHA-512" "scram_sha512") $kafka.saslMechanism }}
        {{- end }}
      {{- if or $kafka.existingSecret $kafka.caSecret $kafka.clientCertSecret }}
      authenticationRef:
        name: {{ include "memstream.name" $ }}-kafka
      {{- end }}
{{- end }}
{{- end }}
