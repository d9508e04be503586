apiVersion: apps/v1
kind: Deployment
metadata:
  name: kube-skim
spec:
  template:
    spec:
      containers:
        - name: kube-skim
          env:
            - name: SKIM_SNAPSHOT_DIR
              value: /var/lib/kube-skim
          volumeMounts:
            - name: snapshots
              mountPath: /var/lib/kube-skim
      volumes:
        # No sizeLimit: past one, the kubelet evicts the pod. The files are bounded by max-bytes.
        - name: snapshots
          emptyDir: {}
