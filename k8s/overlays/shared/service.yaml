apiVersion: v1
kind: Service
metadata:
  name: kube-skim
spec:
  ports:
    - name: https
      port: 443
      targetPort: api
