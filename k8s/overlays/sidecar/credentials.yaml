# Only kube-skim gets the ServiceAccount's token, so the application cannot read what was trimmed.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kube-skim
spec:
  template:
    spec:
      automountServiceAccountToken: false
      initContainers:
        - name: kube-skim
          volumeMounts:
            - name: credentials
              mountPath: /var/run/secrets/kubernetes.io/serviceaccount
              readOnly: true
      volumes:
        - name: credentials
          projected:
            sources:
              - serviceAccountToken:
                  path: token
              - configMap:
                  name: kube-root-ca.crt
