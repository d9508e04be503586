{{/* What each tier caches. The settings and the rules are both made from this. */}}

{{/* A tier's entries by NAME, as JSON. Each value is one text, as in a properties file. */}}
{{- define "kube-skim.entries" -}}
{{- $values := .root.Values }}
{{- $entries := dict }}
{{- range $name, $given := $values.resources }}
  {{- if and $given (not (and (eq $.tier "node") (has $name $values.node.omit))) }}
    {{- $entry := include "kube-skim.entry" $given | fromJson }}
    {{- if eq $.tier "node" }}
      {{- $own := include "kube-skim.entry" (get $values.node.resources $name | default dict) | fromJson }}
      {{- $entry = include "kube-skim.nodeEntry" (dict "server" $entry "own" $own) | fromJson }}
    {{- end }}
    {{- $_ := set $entries $name $entry }}
  {{- end }}
{{- end }}
{{- toJson $entries }}
{{- end }}

{{- define "kube-skim.entry" -}}
{{- $entry := dict }}
{{- range $key, $value := . }}
  {{- /* null takes back a key that other values have set. Helm does not always remove it. */}}
  {{- if not (kindIs "invalid" $value) }}
    {{- $_ := set $entry $key (include "kube-skim.text" $value) }}
  {{- end }}
{{- end }}
{{- toJson $entry }}
{{- end }}

{{/* Helm reads a number as a float, which it would print as 6.7108864e+07. */}}
{{- define "kube-skim.text" -}}
{{- if kindIs "slice" . }}{{ join "," . }}
{{- else if kindIs "string" . }}{{ . }}
{{- else }}{{ toJson . }}
{{- end }}
{{- end }}

{{/*
A node's copy is in no fleet, so nothing would make its watchers list again if its own trimming
changed. It therefore leaves trimming and selecting to the server. It repeats only the namespaces and
the name, since its rights are limited to those.
*/}}
{{- define "kube-skim.nodeEntry" -}}
{{- $entry := pick .server "resource" "exclude" "namespaces" "optional-namespaces" "indexes" "optional" "persist" }}
{{- $_ := set $entry "strip-bookkeeping" "false" }}
{{- $entry = mergeOverwrite $entry .own }}
{{- with include "kube-skim.onlyName" .server }}
  {{- $terms := list (printf "metadata.name=%s" .) (get $.own "field-selector") }}
  {{- $_ := set $entry "field-selector" (compact $terms | join ",") }}
{{- end }}
{{- toJson $entry }}
{{- end }}

{{/* The name that an entry's field selector requires, with its escapes, unless a variable gives it. */}}
{{- define "kube-skim.onlyName" -}}
{{- $term := `^\s*\.?metadata\.name\s*==?` }}
{{- $names := list }}
{{- range regexFindAll `(\\.|[^,\\])+` (get . "field-selector") -1 }}
  {{- if and (regexMatch $term .) (not (contains "${" .)) }}
    {{- $names = append $names (regexReplaceAll $term . "" | trim) }}
  {{- end }}
{{- end }}
{{- first $names | default "" }}
{{- end }}

{{/* The items of a comma-separated text, in lower case, as a JSON array. */}}
{{- define "kube-skim.items" -}}
{{- regexSplit `\s*,\s*` (trim . | lower) -1 | compact | uniq | toJson }}
{{- end }}
