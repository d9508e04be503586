{{- $shared := eq .Values.mode "shared" }}
{{- range $tier := include "kube-skim.workloads" . | fromJsonArray }}
{{- $service := eq $tier "server" | ternary $.Values.server.service dict }}
---
apiVersion: v1
kind: Service
{{ include "kube-skim.metadata" (dict "root" $ "tier" $tier "annotations" $service.annotations) }}
spec:
  type: {{ $service.type | default "ClusterIP" }}
  {{- if eq $tier "node" }}
  {{- /* The `restricted` level forbids a hostPort. */}}
  internalTrafficPolicy: Local
  {{- end }}
  selector: {{- include "kube-skim.selector" (dict "root" $ "tier" $tier) | nindent 4 }}
  ports:
    - name: {{ $shared | ternary "https" "http" }}
      port: {{ $shared | ternary 443 80 }}
      targetPort: api
{{- end }}
