apiVersion: apps/v1
kind: Deployment
metadata:
  name: kube-skim
spec:
  template:
    spec:
      containers:
        - name: kube-skim
          ports:
            - name: api
              containerPort: 8080
