{{- $certificate := .Values.certificate }}
{{- if $certificate.enabled }}
{{- $authority := printf "%s-ca" (include "kube-skim.fullname" .) }}
{{- if not $certificate.issuerRef }}
{{- $root := printf "%s-root" (include "kube-skim.fullname" .) }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "kube-skim.metadata" (dict "root" . "name" $root) }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "kube-skim.metadata" (dict "root" . "name" $authority) }}
spec:
  isCA: true
  commonName: {{ quote $authority }}
  secretName: {{ quote $authority }}
  duration: 87600h
  {{- /* Clients that hold the authority's old certificate go on trusting it after a renewal. */}}
  privateKey:
    algorithm: ECDSA
    rotationPolicy: Never
  issuerRef:
    name: {{ quote $root }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "kube-skim.metadata" (dict "root" . "name" $authority) }}
spec:
  ca:
    secretName: {{ quote $authority }}
{{- end }}
{{- range include "kube-skim.workloads" . | fromJsonArray }}
{{- $tier := dict "root" $ "tier" . }}
{{- $host := include "kube-skim.tier.host" $tier }}
{{- $names := list $host (printf "%s.%s" $host $.Values.clusterDomain) (trimSuffix ".svc" $host) (include "kube-skim.tier.name" $tier) }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "kube-skim.metadata" $tier }}
spec:
  secretName: {{ include "kube-skim.tier.tlsSecret" $tier | quote }}
  dnsNames: {{- concat $names (eq . "server" | ternary $certificate.extraDnsNames list) | toYaml | nindent 4 }}
  duration: {{ quote $certificate.duration }}
  usages: [digital signature, server auth]
  privateKey:
    algorithm: ECDSA
    encoding: PKCS8
    rotationPolicy: Always
  issuerRef: {{- $certificate.issuerRef | default (dict "name" $authority) | toYaml | nindent 4 }}
{{- end }}
{{- end }}
