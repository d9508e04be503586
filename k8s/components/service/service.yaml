apiVersion: v1
kind: Service
metadata:
  name: kube-skim
spec:
  selector:
    app.kubernetes.io/name: kube-skim
  # Not required. A continue token lasts longest on the replica that gave it.
  sessionAffinity: ClientIP
