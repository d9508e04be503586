{{- if .Values.node.enabled }}
{{- $tier := dict "root" . "tier" "node" -}}
apiVersion: apps/v1
kind: DaemonSet
{{ include "kube-skim.metadata" $tier }}
spec:
  updateStrategy:
    type: RollingUpdate
    rollingUpdate: {{- toYaml .Values.node.rollingUpdate | nindent 6 }}
  selector:
    matchLabels: {{- include "kube-skim.selector" $tier | nindent 6 }}
  template: {{- include "kube-skim.pod" $tier | nindent 4 }}
{{- end }}
