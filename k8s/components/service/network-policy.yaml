# The management port has no authentication. The kubelet's probes need no rule.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: kube-skim-monitoring
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: kube-skim
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: monitoring
      ports:
        - port: management
