apiVersion: v1
kind: Service
metadata:
  name: kube-skim
spec:
  ports:
    - name: http
      port: 80
      targetPort: api
