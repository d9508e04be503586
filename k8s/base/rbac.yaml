apiVersion: v1
kind: ServiceAccount
metadata:
  name: kube-skim
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kube-skim
rules:
  - apiGroups: [fleet.example.com]
    resources: [releases]
    verbs: [list, watch]
  # For the printer columns. Without this rule, `kubectl get` shows name and age.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [releases.fleet.example.com]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kube-skim
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: kube-skim
subjects:
  - kind: ServiceAccount
    name: kube-skim
