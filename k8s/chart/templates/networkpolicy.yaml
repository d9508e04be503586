{{- $policy := .Values.networkPolicy }}
{{- if $policy.enabled }}
{{- range include "kube-skim.workloads" . | fromJsonArray }}
{{- $tier := dict "root" $ "tier" . }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "kube-skim.metadata" $tier }}
spec:
  podSelector:
    matchLabels: {{- include "kube-skim.selector" $tier | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    {{- /* By number: after a change to mode shared, the old pods' port has the same name and no guard. */}}
    - ports:
        - port: {{ (include "kube-skim.ports" $tier | fromYaml).api }}
      {{- if or (eq $.Values.mode "internal") $policy.clients }}
      from:
        - podSelector:
            matchLabels:
              {{ include "kube-skim.fullname" $ }}-client: "true"
        {{- if and (eq . "server") $.Values.node.enabled }}
        - podSelector:
            matchLabels: {{- include "kube-skim.selector" (dict "root" $ "tier" "node") | nindent 14 }}
        {{- end }}
        {{- with $policy.clients }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- end }}
    {{- /* A rule with no peers would admit everybody. The kubelet's probes need no rule. */}}
    {{- with $policy.monitoring }}
    - ports:
        - port: management
      from: {{- toYaml . | nindent 8 }}
    {{- end }}
{{- end }}
{{- end }}
