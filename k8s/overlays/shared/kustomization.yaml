# For many tenants: TLS, and each caller reads what the apiserver would let its token read.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kube-skim
nameSuffix: -shared
labels:
  - pairs:
      app.kubernetes.io/name: kube-skim
      app.kubernetes.io/instance: kube-skim-shared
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
  - path: rbac.yaml
    target:
      kind: ClusterRole
