{{/*
The templates for a parent chart. Each takes this chart's context, (index .Subcharts "kube-skim").
*/}}

{{/* An item for the pod's initContainers. */}}
{{- define "kube-skim.sidecar" -}}
{{- include "kube-skim.sidecar.check" . -}}
- {{ include "kube-skim.container" (dict "root" . "tier" "sidecar") | indent 2 | trim }}
  restartPolicy: Always
{{- end }}

{{/* Items for the pod's volumes. */}}
{{- define "kube-skim.sidecar.volumes" -}}
{{- include "kube-skim.sidecar.check" . }}
{{- include "kube-skim.volumes" (dict "root" . "tier" "sidecar") }}
{{- end }}

{{/* The account that has the rights, which the pod must run as. */}}
{{- define "kube-skim.sidecar.serviceAccountName" -}}
{{- include "kube-skim.sidecar.check" . }}
{{- include "kube-skim.tier.serviceAccountName" (dict "root" . "tier" "sidecar") }}
{{- end }}

{{/* Where the application finds it. */}}
{{- define "kube-skim.sidecar.url" -}}
{{- include "kube-skim.sidecar.check" . -}}
http://127.0.0.1:{{ int .Values.sidecar.port }}
{{- end }}

{{- define "kube-skim.sidecar.check" -}}
{{- if ne (toString .Values.mode) "sidecar" }}
{{- fail "the kube-skim.sidecar templates need mode: sidecar in kube-skim's values, and take (index .Subcharts \"kube-skim\")" }}
{{- end }}
{{- end }}
