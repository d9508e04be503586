apiVersion: v1
kind: Service
metadata:
  name: kube-skim
spec:
  selector:
    app.kubernetes.io/name: kube-skim
  # A continue token is good only on the replica that gave it.
  sessionAffinity: ClientIP
