{{- $args := list "doctor" }}
{{- /* The embedded volume is the API pod's alone, so there the test asks the server about its store. */}}
{{- if eq .Values.profile "cluster" }}{{ $args = append $args "--cluster" }}{{ end }}
{{- $args = concat $args (list "--url" (printf "http://%s:8000" (include "memstream.service" .))) }}
{{- $pod := include "memstream.pod" (dict "root" . "component" "doctor" "values" .Values.init "container" (dict "args" $args) "spec" (dict "restartPolicy" "Never")) | fromYaml }}
apiVersion: v1
kind: Pod
metadata: {{- include "memstream.metadata" (list . "doctor") | nindent 2 }}
    app.kubernetes.io/component: doctor
  annotations:
    helm.sh/hook: test
    {{- with .Values.podAnnotations }}{{ toYaml . | nindent 4 }}{{ end }}
spec: {{- toYaml $pod.spec | nindent 2 }}
