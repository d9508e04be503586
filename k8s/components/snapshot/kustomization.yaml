# A snapshot on an emptyDir, from which a restarted container serves even while the apiserver is
# down. List it in an overlay's own `components`, which apply before the overlay's patches.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: deployment.yaml
