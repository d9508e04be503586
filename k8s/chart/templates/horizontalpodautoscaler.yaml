{{- if and (ne .Values.mode "sidecar") .Values.server.autoscaling.enabled -}}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
{{ include "kube-skim.metadata" (dict "root" . "tier" "server") }}
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: {{ include "kube-skim.fullname" . | quote }}
  {{- omit .Values.server.autoscaling "enabled" | toYaml | nindent 2 }}
{{- end }}
