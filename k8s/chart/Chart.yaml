apiVersion: v2
name: kube-skim
description: Trimmed, live copies of Kubernetes resources, served from memory through the Kubernetes API
type: application
version: 0.1.0
appVersion: 0.1.0
# Native sidecars are on by default from this version.
kubeVersion: ">=1.29.0-0"
keywords: [cache, proxy, apiserver, custom-resources, sidecar]
annotations:
  artifacthub.io/license: Apache-2.0
