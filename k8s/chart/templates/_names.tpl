{{/*
Names and labels.

A tier is one kind of kube-skim container: server, node or sidecar. Each has a section of the values,
a ConfigMap, a ServiceAccount and rules. A template about one takes (dict "root" $ "tier" TIER).
*/}}

{{/* The release's tiers, as a JSON array. */}}
{{- define "kube-skim.tiers" -}}
{{- if eq .Values.mode "sidecar" }}["sidecar"]
{{- else if .Values.node.enabled }}["server", "node"]
{{- else }}["server"]
{{- end }}
{{- end }}

{{/* The tiers whose pods are this chart's own, as a JSON array. */}}
{{- define "kube-skim.workloads" -}}
{{- without (include "kube-skim.tiers" . | fromJsonArray) "sidecar" | toJson }}
{{- end }}

{{- define "kube-skim.name" -}}
{{- .Values.nameOverride | default (kebabcase .Chart.Name) }}
{{- end }}

{{/* It leaves room for a suffix. A longer one ends in a hash, so that two releases still differ. */}}
{{- define "kube-skim.fullname" -}}
{{- $name := include "kube-skim.name" . }}
{{- $full := contains $name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name $name) }}
{{- $full = .Values.fullnameOverride | default $full }}
{{- if gt (len $full) 52 }}
{{- $full = printf "%s-%s" (trunc 43 $full) (sha256sum $full | trunc 8) }}
{{- end }}
{{- $full }}
{{- end }}

{{- define "kube-skim.tier.name" -}}
{{- include "kube-skim.fullname" .root }}{{ if eq .tier "node" }}-node{{ end }}
{{- end }}

{{- define "kube-skim.tier.host" -}}
{{- include "kube-skim.tier.name" . }}.{{ .root.Release.Namespace }}.svc
{{- end }}

{{- define "kube-skim.tier.url" -}}
{{- eq .root.Values.mode "shared" | ternary "https" "http" }}://{{ include "kube-skim.tier.host" . }}
{{- end }}

{{- define "kube-skim.tier.tlsSecret" -}}
{{- (get .root.Values .tier).tlsSecret | default (printf "%s-tls" (include "kube-skim.tier.name" .)) }}
{{- end }}

{{- define "kube-skim.tier.serviceAccountName" -}}
{{- $account := (eq .tier "node" | ternary .root.Values.node .root.Values).serviceAccount }}
{{- if not (or $account.create $account.name) }}
{{- fail (printf "%sserviceAccount.name: required when create is false; name the pods' account" (eq .tier "node" | ternary "node." "")) }}
{{- end }}
{{- tpl $account.name .root | default (include "kube-skim.tier.name" .) }}
{{- end }}

{{/* For ClusterRoles, and Roles in other namespaces, where a release's name alone is not unique. */}}
{{- define "kube-skim.tier.roleName" -}}
{{- include "kube-skim.tier.name" . }}:{{ .root.Release.Namespace }}
{{- end }}

{{/* Without a tier, it selects the pods of them all. */}}
{{- define "kube-skim.selector" -}}
app.kubernetes.io/name: {{ include "kube-skim.name" .root | quote }}
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
{{- with .tier }}
app.kubernetes.io/component: {{ . }}
{{- end }}
{{- end }}

{{/* The tier is optional, and so are more "labels". None of the user's replaces one that selects. */}}
{{- define "kube-skim.labels" -}}
{{- $chart := .root.Chart }}
{{- $about := dict
  "app.kubernetes.io/version" $chart.AppVersion
  "app.kubernetes.io/managed-by" .root.Release.Service
  "helm.sh/chart" (printf "kube-skim-%s" $chart.Version | replace "+" "_") }}
{{- merge (include "kube-skim.selector" . | fromYaml) (.labels | default dict) .root.Values.commonLabels $about | toYaml }}
{{- end }}

{{/* As above, with an optional "name" and "annotations". */}}
{{- define "kube-skim.metadata" -}}
metadata:
  name: {{ .name | default (include "kube-skim.tier.name" (dict "root" .root "tier" (.tier | default ""))) | quote }}
  namespace: {{ .root.Release.Namespace | quote }}
  labels: {{- include "kube-skim.labels" . | nindent 4 }}
  {{- with .annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
