kube-skim:
  mode: sidecar
  resources:
    releases:
      resource: releases.fleet.example.com
      keep: [spec.version]
