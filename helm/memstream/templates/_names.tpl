{{/* KubeRay allows a RayService 47 characters, and vLLM's adds 7. */}}
{{- define "memstream.name" -}}
{{- $name := .Release.Name -}}
{{- if not (contains .Chart.Name $name) }}{{ $name = printf "%s-%s" $name .Chart.Name }}{{ end -}}
{{- .Values.fullnameOverride | default $name | trunc 40 | trimSuffix "-" -}}
{{- end -}}

{{- define "memstream.onRay" -}}
{{- if and (eq .Values.profile "cluster") .Values.ray.enabled }}true{{ end -}}
{{- end -}}

{{/* The API's Service, on port 8000. KubeRay makes and names that of a RayService. */}}
{{- define "memstream.service" -}}
{{ include "memstream.name" . }}{{ if include "memstream.onRay" . }}-serve-svc{{ end }}
{{- end -}}

{{/* The `job` label of the release's metrics. */}}
{{- define "memstream.job" -}}
{{ .Release.Namespace }}/{{ include "memstream.name" . }}
{{- end -}}

{{- define "memstream.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* Takes the root and a component. */}}
{{- define "memstream.componentSelector" -}}
{{ include "memstream.selector" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{- define "memstream.labels" -}}
{{ include "memstream.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version | replace "+" "_" }}
{{- end -}}

{{/* Takes the root and a suffix for the name. */}}
{{- define "memstream.metadata" -}}
{{- $root := first . -}}
name: {{ list (include "memstream.name" $root) (last .) | compact | join "-" }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "memstream.labels" $root | nindent 2 }}
{{- end -}}

{{/* The Kafka consumers, each with the word in the name of its topic. */}}
{{- define "memstream.workers" -}}
{{- if eq .Values.profile "cluster" -}}
writer: turns
{{- if ne (toString .Values.settings.consolidation) "false" }}
consolidator: episodes
{{- end -}}
{{- end -}}
{{- end -}}

{{/* Takes the root and the name of a link in files/. A checkout without links has the target's path in its place. */}}
{{- define "memstream.file" -}}
{{- $text := (first .).Files.Get (printf "files/%s" (last .)) -}}
{{- if not (contains "\n" $text) -}}
{{- fail (printf "files/%s must link into the repository: use the chart in a clone that has symbolic links, or a package of it" (last .)) -}}
{{- end -}}
{{- $text -}}
{{- end -}}
