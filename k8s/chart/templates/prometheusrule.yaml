{{- if .Values.prometheusRule.enabled -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "kube-skim.metadata" (dict "root" . "labels" .Values.prometheusRule.labels) }}
{{- /* A copy of k8s/monitoring/alerts.yaml, since a chart can read only its own files. */}}
spec: {{- .Files.Get "files/alerts.yaml" | fromYaml | toYaml | nindent 2 }}
{{- end }}
