{{- $policy := .Values.networkPolicy }}
{{- if $policy.enabled }}
{{- $own := list (dict "podSelector" (dict "matchLabels" (include "memstream.selector" . | fromYaml))) }}
{{- $ports := dict "clients" (list 8000) "prometheus" (list "http" "probes" "metrics") }}
{{- if or (include "memstream.onRay" .) .Values.vllm.enabled }}{{ $_ := set $ports "kuberay" (list "serve" "dashboard") }}{{ end }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "memstream.metadata" (list . "") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "memstream.selector" . | nindent 6 }}
  policyTypes: [Ingress{{ if $policy.egress }}, Egress{{ end }}]
  ingress:
    - from: {{- toYaml $own | nindent 8 }}
    {{- range $who, $allowed := $ports }}
    {{- /* A rule with no peer would admit everyone. */}}
    {{- with get $policy $who }}
    - from: {{- toYaml . | nindent 8 }}
      ports:
        {{- range $allowed }}
        - port: {{ . }}
        {{- end }}
    {{- end }}
    {{- end }}
  {{- with $policy.egress }}
  egress:
    - to: {{- toYaml $own | nindent 8 }}
    - ports:
        - { port: 53, protocol: UDP }
        - { port: 53, protocol: TCP }
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
