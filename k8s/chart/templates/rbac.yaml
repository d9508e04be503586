{{- if .Values.rbac.create }}
{{- range include "kube-skim.tiers" . | fromJsonArray }}
{{- $tier := dict "root" $ "tier" . }}
{{- range $namespace, $rules := include "kube-skim.rules" $tier | fromJson }}
{{- $kind := empty $namespace | ternary "ClusterRole" "Role" }}
{{- $metadata := dict "name" (include "kube-skim.tier.roleName" $tier) "labels" (include "kube-skim.labels" $tier | fromYaml) }}
{{- with $namespace }}
  {{- $_ := set $metadata "namespace" . }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules: {{- toYaml $rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ quote $metadata.name }}
subjects:
  - kind: ServiceAccount
    namespace: {{ quote $.Release.Namespace }}
    name: {{ include "kube-skim.tier.serviceAccountName" $tier | quote }}
{{- end }}
{{- end }}
{{- end }}
