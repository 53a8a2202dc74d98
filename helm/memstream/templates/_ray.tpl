{{/* The repository's Serve config of the API, opened to the pod network and with the values merged over it. */}}
{{- define "memstream.apiConfig" -}}
{{- $ray := .Values.ray -}}
{{- $config := include "memstream.file" (list . "serve.yaml") | fromYaml -}}
{{- $_ := set $config.http_options "host" "0.0.0.0" -}}
{{- $app := first $config.applications -}}
{{- $_ := set $app.args "colocate" $ray.colocate -}}
{{- $deployments := list -}}
{{- range $deployment := $app.deployments -}}
  {{- $isApi := eq $deployment.name "Api" -}}
  {{- if $isApi }}{{ $_ := set $deployment "max_replicas_per_node" 1 }}{{ end -}}
  {{- if or $isApi (not $ray.colocate) -}}
    {{- $deployments = append $deployments (mergeOverwrite $deployment (get $ray.deployments $deployment.name | default dict)) -}}
  {{- end -}}
{{- end -}}
{{- $_ := set $app "deployments" $deployments -}}
{{- toYaml $config -}}
{{- end -}}

{{- define "memstream.vllmConfig" -}}
{{- $config := include "memstream.file" (list . "serve-gpu.yaml") | fromYaml -}}
{{- $_ := set $config.http_options "host" "0.0.0.0" -}}
{{- with .Values.vllm.models }}{{ $_ := set (first $config.applications).args "models" . }}{{ end -}}
{{- toYaml $config -}}
{{- end -}}

{{/*
A RayService's spec. It takes a dict:
  root, component  the chart, and the value of the workers' component label
  config           the Serve config
  values, groups   a block of values with `head`, and the names of its worker groups
  ports            further ports of the workers
  forModels        as for a pod
*/}}
{{- define "memstream.rayService" -}}
{{- $v := .root.Values -}}
{{- $serve := dict "name" "serve" "containerPort" (fromYaml .config).http_options.port -}}
{{- $headPorts := list $serve (dict "name" "gcs-server" "containerPort" 6379) (dict "name" "dashboard" "containerPort" 8265) -}}
{{- /* Only the head calls the Kubernetes API, for its autoscaler, with an account that KubeRay makes. */ -}}
{{- $head := dict "component" (printf "%s-head" .component) "values" .values.head "container" (dict "ports" $headPorts) "spec" (dict "automountServiceAccountToken" true) -}}
excludeHeadPodFromServeSvc: true
serveConfigV2: | {{- .config | nindent 2 }}
rayClusterConfig:
  rayVersion: {{ quote $v.ray.version }}
  {{- /* Whoever reaches Ray's dashboard without this can run code in the cluster. */}}
  authOptions: { mode: token }
  {{- with .values.gcsFaultTolerance }}
  gcsFaultToleranceOptions: {{- toYaml . | nindent 4 }}
  {{- end }}
  enableInTreeAutoscaling: true
  autoscalerOptions:
    version: v2
    securityContext: {{- toYaml $v.securityContext | nindent 6 }}
    volumeMounts:
      - { name: tmp, mountPath: /tmp }
  headGroupSpec:
    rayStartParams: { num-cpus: "0" }
    template: {{- include "memstream.pod" (merge $head (pick . "root" "forModels")) | nindent 6 }}
  workerGroupSpecs:
    {{- range $group := .groups }}
    {{- $values := get $.values $group }}
    {{- $pod := dict "values" $values "container" (dict "ports" (prepend $.ports $serve)) "spec" (dict "terminationGracePeriodSeconds" 60) }}
    - groupName: {{ $group }}
      replicas: {{ $values.minReplicas }}
      minReplicas: {{ $values.minReplicas }}
      maxReplicas: {{ $values.maxReplicas }}
      rayStartParams: {}
      template: {{- include "memstream.pod" (merge $pod (pick $ "root" "component" "forModels")) | nindent 8 }}
    {{- end }}
{{- end -}}
