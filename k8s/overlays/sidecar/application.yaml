# An example application, to be replaced by yours.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kube-skim
spec:
  template:
    spec:
      containers:
        - name: application
          image: busybox:1.37
          command:
            - sh
            - -c
            - |
              trap exit TERM
              while true; do
                wget -qO- 'http://127.0.0.1:8080/apis/fleet.example.com/v1/releases?format=tsv&fields=metadata.name,spec.version'
                sleep 30 & wait
              done
          resources:
            requests:
              cpu: 10m
              memory: 16Mi
            limits:
              memory: 16Mi
          securityContext:
            runAsUser: 65534
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
