# One pod's own cache on loopback, as a native sidecar (Kubernetes 1.29 or later).
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kube-skim
nameSuffix: -sidecar
labels:
  - pairs:
      app.kubernetes.io/name: kube-skim
      app.kubernetes.io/instance: kube-skim-sidecar
    includeSelectors: true
resources:
  - ../../base
# To restart from a snapshot on disk, even while the apiserver is down:
#components: [../../components/snapshot]
# In this order: kube-skim leaves `containers` before the application takes its place.
patches:
  - path: native-sidecar.yaml
    target:
      kind: Deployment
  - path: credentials.yaml
  - path: application.yaml
