{{- /* Values that the schema admits one by one, but that do not go together. It renders nothing. */}}
{{- $values := .Values }}
{{- if not (compact (values ($values.resources | default dict))) }}
  {{- fail "resources: there is nothing to cache; set resources.NAME.resource to PLURAL.GROUP" }}
{{- end }}
{{- range $name, $entry := $values.resources }}
  {{- if and $entry (get $entry "namespaces") (get $entry "namespace-selector") }}
    {{- fail (printf "resources.%s.namespace-selector: it cannot go with namespaces; set only one of them" $name) }}
  {{- end }}
{{- end }}

{{- if regexMatch "[:@][^/]*$" $values.image.repository }}
  {{- fail "image.repository: it must end in the image's name; put the rest in image.tag or image.digest" }}
{{- end }}
{{- range $tier := list "server" "node" "sidecar" }}
  {{- if hasSuffix "m" (dig "containerResources" "limits" "memory" "" (get $values $tier) | toString) }}
    {{- fail (printf "%s.containerResources.limits.memory: m means thousandths of a byte; write Mi" $tier) }}
  {{- end }}
{{- end }}

{{- if eq $values.mode "sidecar" }}
  {{- range list "node" "serviceMonitor" }}
    {{- if (get $values .).enabled }}
      {{- fail (printf "%s.enabled: mode sidecar deploys no server; choose internal or shared" .) }}
    {{- end }}
  {{- end }}
  {{- if and $values.sidecar.upstreamCa (not (hasPrefix "https://" $values.sidecar.upstream)) }}
    {{- fail "sidecar.upstreamCa: it applies to an https:// URL in sidecar.upstream; set that" }}
  {{- end }}
{{- else if $values.sidecar.upstream }}
  {{- fail "sidecar.upstream: it applies to mode sidecar; set that" }}
{{- end }}

{{- if ne $values.mode "shared" }}
  {{- range $key, $value := dict "certificate.enabled" $values.certificate.enabled "server.tlsSecret" $values.server.tlsSecret "node.tlsSecret" $values.node.tlsSecret "node.upstreamCa" $values.node.upstreamCa }}
    {{- if $value }}
      {{- fail (printf "%s: only mode shared has TLS; set that" $key) }}
    {{- end }}
  {{- end }}
{{- end }}

{{- if $values.node.enabled }}
  {{- range concat (keys $values.node.resources) $values.node.omit }}
    {{- if not (get $values.resources .) }}
      {{- fail (printf "node: a copy can hold only what the server has, and resources has no entry %s; add it there" .) }}
    {{- end }}
  {{- end }}
  {{- if not (include "kube-skim.entries" (dict "root" . "tier" "node") | fromJson) }}
    {{- fail "node.omit: it leaves nothing to cache; set node.enabled=false" }}
  {{- end }}
  {{- if and $values.certificate.enabled $values.node.tlsSecret (eq $values.node.tlsSecret $values.server.tlsSecret) }}
    {{- fail "node.tlsSecret: two Certificates cannot fill one Secret; give it another name than server.tlsSecret" }}
  {{- end }}
{{- end }}

{{- with $values.server.autoscaling }}
  {{- if and .enabled (gt (int .minReplicas) (int .maxReplicas)) }}
    {{- fail "server.autoscaling.minReplicas: it is above maxReplicas; lower it" }}
  {{- end }}
{{- end }}
