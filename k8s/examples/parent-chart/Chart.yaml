apiVersion: v2
name: application
description: An application with kube-skim as its sidecar
version: 0.1.0
dependencies:
  - name: kube-skim
    version: 0.1.0
    repository: file://../../chart
