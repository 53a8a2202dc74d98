{{/*
A pod's metadata and spec. It takes a dict:
  root, component  the chart, and the value of the component label
  values           a block of values with resources, nodeSelector, tolerations and affinity
  container, spec  fields to add to each
  claim            optional: a claim to mount at /data
  forModels        optional: the GPU image, and none of memstream's settings or secrets
*/}}
{{- define "memstream.pod" -}}
{{- $v := .root.Values -}}
{{- $tag := $v.image.tag | default .root.Chart.AppVersion -}}
{{- $folders := dict -}}
{{- $env := $v.extraEnv -}}
{{- if .forModels -}}
  {{- $tag = $v.vllm.imageTag | default (printf "%s-gpu" $tag) -}}
{{- else -}}
  {{- $folders = include "memstream.secretFolders" .root | fromYaml -}}
  {{- $env = concat (include "memstream.env" .root | fromYamlArray) $env -}}
{{- end -}}
{{- $selector := include "memstream.componentSelector" (list .root .component) -}}
metadata:
  labels:
    {{- $selector | nindent 4 }}
  {{- with $v.podAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- /* A Service's own variables, such as MEMSTREAM_PORT, would be taken for settings. */}}
  enableServiceLinks: false
  {{- merge (.spec | default dict) (dict "automountServiceAccountToken" false) | toYaml | nindent 2 }}
  securityContext: {{- toYaml $v.podSecurityContext | nindent 4 }}
  {{- with $v.image.pullSecrets }}
  imagePullSecrets: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- range $key, $value := pick .values "nodeSelector" "tolerations" "affinity" }}
  {{- with $value }}
  {{ $key }}: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- end }}
  topologySpreadConstraints:
    - maxSkew: 1
      topologyKey: kubernetes.io/hostname
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels: {{- $selector | nindent 10 }}
  containers:
    - name: memstream
      image: {{ printf "%s:%s" $v.image.repository $tag | quote }}
      imagePullPolicy: {{ $v.image.pullPolicy }}
      {{- toYaml .container | nindent 6 }}
      {{- with $env }}
      env: {{- toYaml . | nindent 8 }}
      {{- end }}
      resources: {{- toYaml .values.resources | nindent 8 }}
      securityContext: {{- toYaml $v.securityContext | nindent 8 }}
      volumeMounts:
        - { name: tmp, mountPath: /tmp }
        {{- if .claim }}
        - { name: data, mountPath: /data }
        {{- end }}
        {{- range $folder, $_ := $folders }}
        - { name: {{ $folder }}, mountPath: /etc/memstream/{{ $folder }}, readOnly: true }
        {{- end }}
        {{- with $v.extraVolumeMounts }}{{ toYaml . | nindent 8 }}{{ end }}
  volumes:
    - { name: tmp, emptyDir: {} }
    {{- with .claim }}
    - { name: data, persistentVolumeClaim: { claimName: {{ quote . }} } }
    {{- end }}
    {{- range $folder, $secret := $folders }}
    - { name: {{ $folder }}, secret: { secretName: {{ quote $secret }} } }
    {{- end }}
    {{- with $v.extraVolumes }}{{ toYaml . | nindent 4 }}{{ end }}
{{- end -}}

{{/* Takes the name and the number of the port that serves /healthz and /readyz. An outage fails only the second. */}}
{{- define "memstream.probed" -}}
ports:
  - { name: {{ first . }}, containerPort: {{ last . }} }
startupProbe:
  httpGet: { path: /healthz, port: {{ first . }} }
  periodSeconds: 2
  timeoutSeconds: 5
  failureThreshold: 90
livenessProbe:
  httpGet: { path: /healthz, port: {{ first . }} }
  periodSeconds: 15
  timeoutSeconds: 5
  failureThreshold: 4
readinessProbe:
  httpGet: { path: /readyz, port: {{ first . }} }
  periodSeconds: 5
  timeoutSeconds: 5
{{- end -}}
