{{- $skim := index .Subcharts "kube-skim" -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ quote .Release.Name }}
  namespace: {{ quote .Release.Namespace }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: application
      app.kubernetes.io/instance: {{ quote .Release.Name }}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: application
        app.kubernetes.io/instance: {{ quote .Release.Name }}
    spec:
      serviceAccountName: {{ include "kube-skim.sidecar.serviceAccountName" $skim | quote }}
      enableServiceLinks: false
      initContainers:
        {{- include "kube-skim.sidecar" $skim | nindent 8 }}
      volumes:
        {{- include "kube-skim.sidecar.volumes" $skim | nindent 8 }}
      containers:
        - name: application
          image: busybox:1.37
          env:
            - name: CACHE
              value: {{ include "kube-skim.sidecar.url" $skim }}
          command:
            - sh
            - -c
            - |
              trap exit TERM
              while true; do
                wget -qO- "$CACHE/apis/fleet.example.com/v1/releases?format=tsv&fields=metadata.name,spec.version"
                sleep 30 & wait
              done
          securityContext:
            runAsNonRoot: true
            runAsUser: 65534
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
            seccompProfile:
              type: RuntimeDefault
