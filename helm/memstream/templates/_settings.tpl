{{/* The settings that are no secrets, by name. */}}
{{- define "memstream.settings" -}}
{{- $v := .Values -}}
{{- $set := dict "keys_file" "/etc/memstream/keys/keys.json" "probe_host" "0.0.0.0" -}}
{{- if eq $v.profile "cluster" -}}
  {{- $set = merge $set (dict
    "cluster_name" $v.clusterName
    "kafka_servers" (required "set kafka.servers, or use values-embedded.yaml" $v.kafka.servers)
    "kafka_protocol" $v.kafka.protocol
    "kafka_sasl_mechanism" $v.kafka.saslMechanism
    "kafka_partitions" $v.kafka.partitions
    "kafka_retention_days" $v.kafka.retentionDays
    "kafka_generation" $v.kafka.generation
    "milvus_uri" (required "set milvus.uri" $v.milvus.uri)
    "milvus_database" $v.milvus.database
  ) -}}
  {{- with $v.nebula.hosts -}}
    {{- $set = merge $set (dict "nebula_hosts" . "nebula_replicas" $v.nebula.replicas) -}}
  {{- end -}}
  {{- range $store := list "kafka" "milvus" "nebula" -}}
    {{- if (get $v $store).caSecret -}}
      {{- $_ := set $set (printf "%s_ca_file" $store) (printf "/etc/memstream/%s-ca/ca.crt" $store) -}}
    {{- end -}}
  {{- end -}}
  {{- if $v.kafka.clientCertSecret -}}
    {{- $_ := set $set "kafka_cert_file" "/etc/memstream/kafka-client/tls.crt" -}}
    {{- $_ := set $set "kafka_key_file" "/etc/memstream/kafka-client/tls.key" -}}
  {{- end -}}
  {{- if and (hasPrefix "SASL" $v.kafka.protocol) (not $v.kafka.existingSecret) -}}
    {{- fail "SASL needs kafka.existingSecret" -}}
  {{- end -}}
{{- end -}}
{{- $llm := dict "url" $v.llm.url "model" $v.llm.model -}}
{{- if $v.vllm.enabled -}}
  {{- $config := include "memstream.vllmConfig" . | fromYaml -}}
  {{- $url := printf "http://%s-models-serve-svc:%v/v1" (include "memstream.name" .) $config.http_options.port -}}
  {{- $llm = merge $llm (dict "url" $url "model" (first (first $config.applications).args.models).name) -}}
{{- end -}}
{{- range $key, $value := $llm -}}
  {{- if $value }}{{ $_ := set $set (printf "llm_%s" $key) $value }}{{ end -}}
  {{- range $role := $v.llm.roles -}}
    {{- $_ := set $set $role "generative" -}}
    {{- if not (or $value (get $v.settings (printf "%s_%s" $role $key))) -}}
      {{- fail (printf "a generative %s needs llm.%s, or vllm.enabled" $role $key) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- range $name, $value := $v.settings -}}
  {{- if hasKey $set $name }}{{ fail (printf "settings.%s is set by another of the chart's values" $name) }}{{ end -}}
  {{- $_ := set $set $name $value -}}
{{- end -}}
{{- toJson $set -}}
{{- end -}}

{{/* Variables stand in each pod's spec, so a hook needs no other resource, and a change replaces the pods. */}}
{{- define "memstream.env" -}}
{{- range $name, $value := include "memstream.settings" . | fromJson }}
- name: MEMSTREAM_{{ upper $name }}
  {{- /* Helm would print a large number as 1e+07. */}}
  value: {{ ternary $value (toJson $value) (kindIs "string" $value) | quote }}
{{- end }}
{{- $secrets := list (list "llm" "api-key") }}
{{- if eq .Values.profile "cluster" }}
{{- $secrets = concat $secrets (list (list "kafka" "username" "password") (list "milvus" "token") (list "nebula" "username" "password")) }}
{{- end }}
{{- range $secrets }}
{{- $part := first . }}
{{- $secret := (get $.Values $part).existingSecret }}
{{- range $key := ternary (rest .) list (ne $secret "") }}
- name: MEMSTREAM_{{ printf "%s_%s" $part $key | replace "-" "_" | replace "nebula_username" "nebula_user" | upper }}
  valueFrom:
    secretKeyRef: { name: {{ $secret | quote }}, key: {{ $key }} }
{{- end }}
{{- end }}
{{- end -}}

{{/* The Secrets that are mounted, by their folders in /etc/memstream. */}}
{{- define "memstream.secretFolders" -}}
keys: {{ .Values.keys.existingSecret | quote }}
{{- if eq .Values.profile "cluster" }}
{{- range $store := list "kafka" "milvus" "nebula" }}
{{- with (get $.Values $store).caSecret }}
{{ $store }}-ca: {{ quote . }}
{{- end }}
{{- end }}
{{- with .Values.kafka.clientCertSecret }}
kafka-client: {{ quote . }}
{{- end }}
{{- end }}
{{- end -}}
