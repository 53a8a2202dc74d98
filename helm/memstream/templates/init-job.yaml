{{- if eq .Values.profile "cluster" }}
apiVersion: batch/v1
kind: Job
metadata: {{- include "memstream.metadata" (list . "init") | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    {{- /* A job that failed stays, with its log. */}}
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 3
  template: {{- include "memstream.pod" (dict "root" . "component" "init" "values" .Values.init "container" (dict "args" .Values.init.args) "spec" (dict "restartPolicy" "Never")) | nindent 4 }}
{{- end }}
