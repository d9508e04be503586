{{/* A tier's two settings files. Only resources.yaml can be taken up without a restart. */}}

{{- define "kube-skim.resourcesFile" -}}
{{- $variables := list }}
{{- range include "kube-skim.env" . | fromYamlArray }}
  {{- $variables = append $variables .name }}
{{- end }}
{{- $file := dict }}
{{- range $name, $entry := include "kube-skim.entries" . | fromJson }}
  {{- range $key, $text := $entry }}
    {{- if hasSuffix "-selector" $key }}
      {{- range regexFindAll `\$\{[^:}]*` $text -1 }}
        {{- if not (has (trimPrefix "${" .) $variables) }}
          {{- fail (printf "resources.%s.%s: the %s container has no variable %s; add it to %s.env. Only node.resources and a sidecar have NODE_NAME, since the server's replicas must all hold the same objects" $name $key $.tier (trimPrefix "${" .) $.tier) }}
        {{- end }}
      {{- end }}
    {{- else }}
      {{- $text = include "kube-skim.literal" $text }}
    {{- end }}
    {{- $_ := set $file (printf "skim.resources.%s.%s" $name $key) $text }}
  {{- end }}
{{- end }}
{{- toYaml $file }}
{{- end }}

{{- define "kube-skim.serviceFile" -}}
{{- $file := include "kube-skim.derivedSettings" . | fromYaml }}
{{- $given := mergeOverwrite (deepCopy .root.Values.settings) ((get .root.Values .tier).settings | default dict) }}
{{- range $key, $value := $given }}
  {{- if hasKey $file $key }}
    {{- fail (printf "settings: the chart derives %s from its other values; remove it" $key) }}
  {{- else if not (kindIs "invalid" $value) }}
    {{- $text := include "kube-skim.text" $value | include "kube-skim.literal" }}
    {{- /* Quarkus expands its settings once more, after kube-skim has. */}}
    {{- $_ := set $file $key (hasPrefix "quarkus." $key | ternary (include "kube-skim.literal" $text) $text) }}
  {{- end }}
{{- end }}
{{- if and (has (get $file "skim.forward") (list "reads" "all")) (eq (get $file "skim.auth.mode") "none") }}
  {{- fail "settings: skim.forward would give kube-skim's rights to everybody who can connect; use mode shared or sidecar" }}
{{- end }}
{{- toYaml $file }}
{{- end }}

{{/* Keeps kube-skim from expanding a text. */}}
{{- define "kube-skim.literal" -}}
{{- replace "$" `\$` . }}
{{- end }}

{{- define "kube-skim.derivedSettings" -}}
{{- $values := .root.Values }}
{{- $ports := include "kube-skim.ports" . | fromYaml }}
skim.reload: {{ $values.reload }}
{{- if (get $values .tier).snapshots.enabled }}
skim.snapshot-dir: /var/lib/kube-skim
{{- end }}
{{- /* The kubelet probes the pod's address, not loopback. */}}
quarkus.management.host: 0.0.0.0
quarkus.management.port: {{ $ports.management }}

{{- if eq .tier "sidecar" }}
quarkus.http.host: 127.0.0.1
{{- else }}
quarkus.http.host: 0.0.0.0
skim.auth.mode: {{ eq $values.mode "shared" | ternary "kubernetes" "none" }}
quarkus.shutdown.delay: {{ int $values.shutdown.delaySeconds }}s
skim.drain: {{ int $values.shutdown.drainSeconds }}s
quarkus.shutdown.timeout: {{ int $values.shutdown.timeoutSeconds }}s
{{- end }}

{{- if eq $values.mode "shared" }}
quarkus.http.insecure-requests: disabled
quarkus.http.ssl-port: {{ $ports.api }}
quarkus.http.tls-configuration-name: api
quarkus.tls.api.key-store.pem.0.cert: /var/run/kube-skim/tls/tls.crt
quarkus.tls.api.key-store.pem.0.key: /var/run/kube-skim/tls/tls.key
quarkus.tls.api.reload-period: 1m
{{- else }}
quarkus.http.port: {{ $ports.api }}
{{- end }}

{{- if eq .tier "server" }}
skim.fleet: {{ .root.Release.Namespace }}/{{ include "kube-skim.fullname" .root }}
{{- end }}
{{- with include "kube-skim.upstream" . }}
skim.upstream: {{ include "kube-skim.literal" . | quote }}
{{- end }}
{{- if include "kube-skim.upstreamCa" . }}
skim.upstream-ca: /var/run/kube-skim/upstream/ca.crt
{{- end }}
{{- end }}

{{- define "kube-skim.ports" -}}
{{- if eq .tier "sidecar" }}
api: {{ int .root.Values.sidecar.port }}
management: {{ int .root.Values.sidecar.managementPort }}
{{- else }}
api: {{ eq .root.Values.mode "shared" | ternary 8443 8080 }}
management: 9000
{{- end }}
{{- end }}

{{/* The URL of the kube-skim that a tier reads from, if it is chained. */}}
{{- define "kube-skim.upstream" -}}
{{- if eq .tier "node" }}{{ include "kube-skim.tier.url" (dict "root" .root "tier" "server") }}
{{- else if eq .tier "sidecar" }}{{ .root.Values.sidecar.upstream }}
{{- end }}
{{- end }}

{{/* Where that upstream's authority is, as JSON in the form of the value upstreamCa, if anywhere. */}}
{{- define "kube-skim.upstreamCa" -}}
{{- $values := .root.Values }}
{{- if and (eq .tier "node") (eq $values.mode "shared") }}
{{- $values.node.upstreamCa | default (dict "secret" (include "kube-skim.tier.tlsSecret" .)) | toJson }}
{{- else if and (eq .tier "sidecar") $values.sidecar.upstreamCa }}
{{- toJson $values.sidecar.upstreamCa }}
{{- end }}
{{- end }}
