# To ask the apiserver whose token a caller sent, and what it may read.
- op: add
  path: /rules/-
  value:
    apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
- op: add
  path: /rules/-
  value:
    apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
