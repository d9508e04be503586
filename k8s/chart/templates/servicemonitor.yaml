{{- if .Values.serviceMonitor.enabled }}
{{- /* A Service of its own, so that a load balancer for the API never exposes the management port. */}}
{{- $name := printf "%s-metrics" (include "kube-skim.fullname" .) -}}
apiVersion: v1
kind: Service
{{ include "kube-skim.metadata" (dict "root" . "tier" "metrics" "name" $name) }}
spec:
  clusterIP: None
  {{- /* A replica that cannot sync is the one to alert on. */}}
  publishNotReadyAddresses: true
  selector: {{- include "kube-skim.selector" (dict "root" .) | nindent 4 }}
  ports:
    - name: management
      port: 9000
      targetPort: management
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "kube-skim.metadata" (dict "root" . "labels" .Values.serviceMonitor.labels) }}
spec:
  selector:
    matchLabels: {{- include "kube-skim.selector" (dict "root" . "tier" "metrics") | nindent 6 }}
  podTargetLabels: [app.kubernetes.io/component]
  endpoints:
    - port: management
      path: /q/metrics
      {{- pick .Values.serviceMonitor "interval" "relabelings" "metricRelabelings" | toYaml | nindent 6 }}
{{- end }}
