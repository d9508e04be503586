{{- if ne .Values.mode "sidecar" }}
{{- /* Tries the server's settings on the cluster with the server's rights, and prints the memory that they need. */}}
{{- $tier := dict "root" . "tier" "server" }}
{{- $name := printf "%s-check" (include "kube-skim.fullname" .) -}}
apiVersion: v1
kind: Pod
{{ include "kube-skim.metadata" (dict "root" . "tier" "check" "name" $name "annotations" (dict "helm.sh/hook" "test")) }}
spec:
  {{- include "kube-skim.podBasics" $tier | nindent 2 }}
  restartPolicy: Never
  containers:
    - {{ include "kube-skim.program" $tier | indent 6 | trim }}
      args: [check, --cluster]
{{- end }}
