apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: kube-skim-clients
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: kube-skim
  policyTypes: [Ingress]
  ingress:
    - from:
        # An expression, because Kustomize would add kube-skim's own labels to matchLabels.
        - podSelector:
            matchExpressions:
              - key: kube-skim-client
                operator: In
                values: ["true"]
      ports:
        - port: api
