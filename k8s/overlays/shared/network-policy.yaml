# Anyone may connect to the API port: the token decides what they read.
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
    - ports:
        - port: api
