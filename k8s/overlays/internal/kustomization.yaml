# Plain HTTP for labelled pods in the same namespace. The NetworkPolicy is the only guard.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kube-skim
nameSuffix: -internal
labels:
  - pairs:
      app.kubernetes.io/name: kube-skim
      app.kubernetes.io/instance: kube-skim-internal
    includeSelectors: true
resources:
  - ../../base
  - network-policy.yaml
components:
  - ../../components/service
configMapGenerator:
  - name: kube-skim
    behavior: merge
    files:
      - access.properties
patches:
  - path: deployment.yaml
  - path: service.yaml
