{{/* A tier's container and its volumes. Their names begin with the chart's, as the pod may be another's. */}}

{{/* What the container needs to run any command. */}}
{{- define "kube-skim.program" -}}
{{- $values := .root.Values }}
{{- $own := get $values .tier }}
{{- $name := include "kube-skim.name" .root }}
{{- $image := $values.image -}}
name: {{ $name | quote }}
{{- if $image.digest }}
image: {{ printf "%s@%s" $image.repository $image.digest | quote }}
{{- else }}
image: {{ printf "%s:%s" $image.repository ($image.tag | default .root.Chart.AppVersion | include "kube-skim.text") | quote }}
{{- end }}
imagePullPolicy: {{ $image.pullPolicy }}
env: {{- include "kube-skim.env" . | nindent 2 }}
  {{- /* It rolls the pods. A variable can do that in a parent chart's pod too, as an annotation could not. */}}
  {{- $restartFor := include "kube-skim.serviceFile" . }}
  {{- if not $values.reload }}
    {{- $restartFor = print $restartFor (include "kube-skim.resourcesFile" .) }}
  {{- end }}
  - name: SETTINGS_CHECKSUM
    value: {{ sha256sum $restartFor | quote }}
resources: {{- toYaml $own.containerResources | nindent 2 }}
securityContext: {{- toYaml $values.securityContext | nindent 2 }}
{{- /* Whole volumes: the kubelet never refreshes a subPath mount. */}}
volumeMounts:
  {{- range include "kube-skim.mounts" . | fromYamlArray }}
  - name: {{ $name }}-{{ .name }}
    mountPath: {{ .path }}
    readOnly: {{ not .writable }}
  {{- end }}
  {{- with $own.extraVolumeMounts }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}

{{- define "kube-skim.env" -}}
- name: QUARKUS_CONFIG_LOCATIONS
  value: /etc/kube-skim/resources.yaml,/etc/kube-skim/service.yaml
{{- if ne .tier "server" }}
- name: NODE_NAME
  valueFrom:
    fieldRef:
      fieldPath: spec.nodeName
{{- end }}
{{- with (get .root.Values .tier).env }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{- define "kube-skim.container" -}}
{{- $ports := include "kube-skim.ports" . | fromYaml }}
{{- $sidecar := eq .tier "sidecar" }}
{{- include "kube-skim.program" . }}
ports:
  {{- if not $sidecar }}
  - name: api
    containerPort: {{ $ports.api }}
  {{- end }}
  - name: {{ $sidecar | ternary (printf "skim-%v" $ports.management) "management" }}
    containerPort: {{ $ports.management }}
{{- /* A native sidecar holds the application back until this probe passes. */}}
startupProbe:
  httpGet:
    path: /q/health/{{ $sidecar | ternary "ready" "started" }}
    port: {{ $ports.management }}
  periodSeconds: 1
  failureThreshold: {{ $sidecar | ternary .root.Values.sidecar.startupSeconds 60 | int }}
readinessProbe:
  httpGet:
    path: /q/health/ready
    port: {{ $ports.management }}
  periodSeconds: 2
  timeoutSeconds: 2
livenessProbe:
  httpGet:
    path: /q/health/live
    port: {{ $ports.management }}
  periodSeconds: 10
  timeoutSeconds: 5
{{- end }}

{{- define "kube-skim.volumes" -}}
{{- $volumes := list }}
{{- range include "kube-skim.mounts" . | fromYamlArray }}
  {{- $volumes = append $volumes (set .source "name" (printf "%s-%s" (include "kube-skim.name" $.root) .name)) }}
{{- end }}
{{- concat $volumes (get .root.Values .tier).extraVolumes | toYaml }}
{{- end }}

{{/* Each volume with the path at which it is mounted. */}}
{{- define "kube-skim.mounts" -}}
{{- $values := .root.Values }}
- name: settings
  path: /etc/kube-skim
  source:
    configMap:
      name: {{ include "kube-skim.tier.name" . | quote }}
- name: tmp
  path: /tmp
  writable: true
  source:
    emptyDir:
      sizeLimit: 64Mi
{{- if eq .tier "sidecar" }}
{{- /* So that the pod can withhold the token from the application, which could read what was trimmed. */}}
- name: credentials
  path: /var/run/secrets/kubernetes.io/serviceaccount
  source:
    projected:
      sources:
        - serviceAccountToken:
            path: token
        - configMap:
            name: kube-root-ca.crt
{{- end }}
{{- if eq $values.mode "shared" }}
- name: tls
  path: /var/run/kube-skim/tls
  source:
    secret:
      secretName: {{ include "kube-skim.tier.tlsSecret" . | quote }}
{{- end }}
{{- with include "kube-skim.upstreamCa" . }}
{{- $ca := fromJson . }}
- name: upstream
  path: /var/run/kube-skim/upstream
  source:
    projected:
      sources:
        - {{ hasKey $ca "secret" | ternary "secret" "configMap" }}:
            name: {{ $ca.secret | default $ca.configMap | quote }}
            items:
              - key: {{ $ca.key | default "ca.crt" | quote }}
                path: ca.crt
{{- end }}
{{- $snapshots := (get $values .tier).snapshots }}
{{- if $snapshots.enabled }}
{{- /* No sizeLimit: past one, the kubelet evicts the pod. */}}
- name: snapshots
  path: /var/lib/kube-skim
  writable: true
  source: {{ $snapshots.volume | default (dict "emptyDir" dict) | toJson }}
{{- end }}
{{- end }}
