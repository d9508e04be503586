{{- range $tier := include "kube-skim.tiers" . | fromJsonArray }}
{{- $account := (eq $tier "node" | ternary $.Values.node $.Values).serviceAccount }}
{{- if $account.create }}
{{- $name := include "kube-skim.tier.serviceAccountName" (dict "root" $ "tier" $tier) }}
---
apiVersion: v1
kind: ServiceAccount
{{ include "kube-skim.metadata" (dict "root" $ "tier" $tier "name" $name "annotations" $account.annotations) }}
{{- /* In a parent chart's pod, only the sidecar then has the token. */}}
automountServiceAccountToken: false
{{- end }}
{{- end }}
