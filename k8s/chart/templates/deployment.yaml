{{- if ne .Values.mode "sidecar" }}
{{- $tier := dict "root" . "tier" "server" -}}
apiVersion: apps/v1
kind: Deployment
{{ include "kube-skim.metadata" $tier }}
spec:
  {{- if not .Values.server.autoscaling.enabled }}
  replicas: {{ int .Values.server.replicas }}
  {{- end }}
  strategy:
    type: RollingUpdate
    rollingUpdate: {{- toYaml .Values.server.rollingUpdate | nindent 6 }}
  selector:
    matchLabels: {{- include "kube-skim.selector" $tier | nindent 6 }}
  template: {{- include "kube-skim.pod" $tier | nindent 4 }}
{{- end }}
