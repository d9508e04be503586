{{/* The pod template of the server or the node copies. */}}
{{- define "kube-skim.pod" -}}
{{- $values := .root.Values }}
{{- $own := get $values .tier }}
{{- $annotations := deepCopy $own.podAnnotations }}
{{- if not $values.serviceMonitor.enabled }}
  {{- $annotations = merge $annotations (dict "prometheus.io/scrape" "true" "prometheus.io/port" "9000" "prometheus.io/path" "/q/metrics") }}
{{- end -}}
metadata:
  labels: {{- include "kube-skim.labels" (dict "root" .root "tier" .tier "labels" $own.podLabels) | nindent 4 }}
  {{- with $annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- include "kube-skim.podBasics" . | nindent 2 }}
  {{- /* The last 15 s are for the snapshots, and for threads that get 5 s to end. */}}
  terminationGracePeriodSeconds: {{ add $values.shutdown.delaySeconds $values.shutdown.drainSeconds $values.shutdown.timeoutSeconds 15 }}
  {{- with $own.affinity }}
  affinity: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- with $own.topologySpreadConstraints }}
  topologySpreadConstraints:
    {{- $selector := dict "matchLabels" (include "kube-skim.selector" $ | fromYaml) }}
    {{- range . }}
    - {{ set (deepCopy .) "labelSelector" (.labelSelector | default $selector) | toYaml | indent 6 | trim }}
    {{- end }}
  {{- end }}
  containers:
    - {{ include "kube-skim.container" . | indent 6 | trim }}
{{- end }}

{{/* The part of a pod's spec that the test's pod has too. */}}
{{- define "kube-skim.podBasics" -}}
{{- $values := .root.Values }}
{{- $own := get $values .tier -}}
serviceAccountName: {{ include "kube-skim.tier.serviceAccountName" . | quote }}
automountServiceAccountToken: true
{{- /* The environment is a source of settings, and each Service would add variables to it. */}}
enableServiceLinks: false
securityContext: {{- toYaml $values.podSecurityContext | nindent 2 }}
{{- with $values.imagePullSecrets }}
imagePullSecrets: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with $own.priorityClassName }}
priorityClassName: {{ quote . }}
{{- end }}
{{- with $own.nodeSelector }}
nodeSelector: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with $own.tolerations }}
tolerations: {{- toYaml . | nindent 2 }}
{{- end }}
volumes: {{- include "kube-skim.volumes" . | nindent 2 }}
{{- end }}
