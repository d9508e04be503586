apiVersion: apps/v1
kind: Deployment
metadata:
  name: kube-skim
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      # An old replica goes only once its successor has synced.
      maxUnavailable: 0
  template:
    spec:
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: kube-skim
      containers:
        - name: kube-skim
          env:
            # Go on serving after SIGTERM, until every node has dropped this pod from the Service.
            - name: QUARKUS_SHUTDOWN_DELAY
              value: 5s
