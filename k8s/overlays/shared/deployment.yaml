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
              containerPort: 8443
          volumeMounts:
            # The whole Secret: the kubelet never refreshes a subPath mount.
            - name: tls
              mountPath: /var/run/kube-skim/tls
              readOnly: true
      volumes:
        - name: tls
          secret:
            secretName: kube-skim-tls
