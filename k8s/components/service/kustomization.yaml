# Two replicas behind a Service: what the internal and shared overlays have in common.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - service.yaml
  - disruption-budget.yaml
  - network-policy.yaml
patches:
  - path: deployment.yaml
