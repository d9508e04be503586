{{- if and (ne .Values.mode "sidecar") .Values.server.podDisruptionBudget.enabled }}
{{- $tier := dict "root" . "tier" "server" -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "kube-skim.metadata" $tier }}
spec:
  selector:
    matchLabels: {{- include "kube-skim.selector" $tier | nindent 6 }}
  maxUnavailable: {{ toJson .Values.server.podDisruptionBudget.maxUnavailable }}
  {{- /* A replica that cannot sync serves nobody, and must not block a node's drain. */}}
  unhealthyPodEvictionPolicy: AlwaysAllow
{{- end }}
