# What every overlay shares. Apply an overlay: on its own, the base serves nobody.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
  - pairs:
      app.kubernetes.io/name: kube-skim
    includeSelectors: true
resources:
  - rbac.yaml
  - deployment.yaml
# The generated name carries a hash of the files, so changing a setting rolls the pods.
configMapGenerator:
  - name: kube-skim
    files:
      - resources.properties
      - access.properties
images:
  - name: kube-skim
    newName: kube-skim
    newTag: 0.1.0
