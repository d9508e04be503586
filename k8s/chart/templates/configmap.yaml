{{- range include "kube-skim.tiers" . | fromJsonArray }}
{{- $tier := dict "root" $ "tier" . }}
---
apiVersion: v1
kind: ConfigMap
{{ include "kube-skim.metadata" $tier }}
data:
  resources.yaml: | {{- include "kube-skim.resourcesFile" $tier | nindent 4 }}
  service.yaml: | {{- include "kube-skim.serviceFile" $tier | nindent 4 }}
{{- end }}
