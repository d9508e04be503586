{{/* The rules that `kube-skim rbac --offline` prints. ChartValuesIT holds the two against each other. */}}

{{/* A tier's rules by namespace, as JSON. Those under "" are for the whole cluster. */}}
{{- define "kube-skim.rules" -}}
{{- $read := list "list" "watch" }}
{{- $builtIn := `^(admissionregistration|apiextensions|apiregistration|certificates|coordination|discovery|events|flowcontrol\.apiserver|networking|node|rbac\.authorization|resource|scheduling|storage)\.k8s\.io$` }}
{{- $grants := list }}
{{- $crds := list }}
{{- $anyCrd := false }}

{{- range $name, $entry := include "kube-skim.entries" . | fromJson }}
  {{- $namespaces := include "kube-skim.items" (get $entry "namespaces") | fromJsonArray }}
  {{- range include "kube-skim.targets" (dict "name" $name "entry" $entry) | fromJsonArray }}
    {{- $rule := dict "apiGroups" (list .group) "resources" (list .plural) "verbs" $read }}
    {{- with include "kube-skim.onlyName" $entry }}
      {{- $_ := set $rule "resourceNames" (list (regexReplaceAll `\\(.)` . "${1}")) }}
    {{- end }}
    {{- range $namespaces | default (list "") }}
      {{- $grants = append $grants (list . $rule) }}
    {{- end }}
    {{- if and (contains "." .group) (not (regexMatch $builtIn .group)) }}
      {{- $crds = append $crds (printf "%s.%s" .plural .group) }}
      {{- $anyCrd = or $anyCrd (eq .plural "*") }}
    {{- end }}
  {{- end }}
  {{- if hasKey $entry "namespace-selector" }}
    {{- $grants = append $grants (list "" (dict "apiGroups" (list "") "resources" (list "namespaces") "verbs" $read)) }}
  {{- end }}
{{- end }}

{{- /* For kubectl's columns. resourceNames takes no wildcard. */}}
{{- if $crds }}
  {{- $rule := dict "apiGroups" (list "apiextensions.k8s.io") "resources" (list "customresourcedefinitions") "verbs" (list "get") }}
  {{- if not $anyCrd }}
    {{- $_ := set $rule "resourceNames" (uniq $crds) }}
  {{- end }}
  {{- $grants = append $grants (list "" $rule) }}
{{- end }}
{{- if eq .root.Values.mode "shared" }}
  {{- range $group, $plural := dict "authentication.k8s.io" "tokenreviews" "authorization.k8s.io" "subjectaccessreviews" }}
    {{- $grants = append $grants (list "" (dict "apiGroups" (list $group) "resources" (list $plural) "verbs" (list "create"))) }}
  {{- end }}
{{- end }}
{{- if eq .tier "server" }}
  {{- $rule := dict "apiGroups" (list "coordination.k8s.io") "resources" (list "leases") "verbs" (list "list" "create" "update" "delete") }}
  {{- $grants = append $grants (list .root.Release.Namespace $rule) }}
{{- end }}

{{- $rules := dict }}
{{- range $grants }}
  {{- $_ := set $rules (first .) (append (get $rules (first .) | default list) (last .) | uniq) }}
{{- end }}
{{- toJson $rules }}
{{- end }}

{{/* The group and plural of each resource of an "entry", as a JSON array. It fails rather than guess. */}}
{{- define "kube-skim.targets" -}}
{{- $core := `^(configmaps|endpoints|events|limitranges|namespaces|nodes|persistentvolumeclaims|persistentvolumes|pods|podtemplates|replicationcontrollers|resourcequotas|secrets|serviceaccounts|services)(\.|\.v1\.?)?$` }}
{{- $otherwise := "Or set rbac.create=false, and apply what `kube-skim rbac` prints when it can ask the cluster" }}
{{- $excluded := include "kube-skim.items" (get .entry "exclude") | fromJsonArray }}
{{- $targets := list }}
{{- range $item := include "kube-skim.items" .entry.resource | fromJsonArray }}
  {{- $plural := splitList "." $item | first }}
  {{- $group := splitList "." $item | rest | join "." }}
  {{- if hasPrefix "*.*." $item }}
    {{- fail (printf "resources.%s.resource: RBAC cannot express %s, and the chart cannot know its groups; write *.GROUP for each. %s" $.name $item $otherwise) }}
  {{- else if eq $plural "*" }}
    {{- if not (regexMatch `^[a-z0-9][a-z0-9.-]*$` $group) }}
      {{- fail (printf "resources.%s.resource: %s is not a wildcard; write *.GROUP" $.name $item) }}
    {{- end }}
    {{- $taken := not (has $item $excluded) }}
    {{- range $excluded }}
      {{- $taken = and $taken (not (and (hasPrefix "*.*." .) (hasSuffix (trimPrefix "*.*" .) $group))) }}
    {{- end }}
    {{- if $taken }}
      {{- $targets = append $targets (dict "group" $group "plural" "*") }}
    {{- end }}
  {{- else if regexMatch $core $item }}
    {{- $targets = append $targets (dict "group" "" "plural" $plural) }}
  {{- else }}
    {{- $group = regexReplaceAll `^v\d+((alpha|beta)\d+)?\.` $group "" }}
    {{- $isPlural := regexMatch `^[a-z][a-z0-9-]*[^s]s$` $plural }}
    {{- $isGroup := regexMatch `^(apps|autoscaling|batch|policy|[a-z0-9-]+(\.[a-z0-9-]+)+)$` $group }}
    {{- if not (and $isPlural $isGroup) }}
      {{- fail (printf "resources.%s.resource: a rule needs the plural and the whole group, and the chart cannot look up %s; write it as PLURAL.GROUP. %s" $.name $item $otherwise) }}
    {{- end }}
    {{- $targets = append $targets (dict "group" $group "plural" $plural) }}
  {{- end }}
{{- end }}
{{- toJson $targets }}
{{- end }}
