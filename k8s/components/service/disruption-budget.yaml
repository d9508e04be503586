apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: kube-skim
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: kube-skim
  maxUnavailable: 1
  # A replica that cannot sync serves nobody, and must not block a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
