# A native sidecar starts before the application and stops after it.
- op: move
  from: /spec/template/spec/containers
  path: /spec/template/spec/initContainers
- op: add
  path: /spec/template/spec/initContainers/0/restartPolicy
  value: Always
# The application is held back until the cache has synced, which may take five minutes.
- op: replace
  path: /spec/template/spec/initContainers/0/startupProbe/httpGet/path
  value: /q/health/ready
- op: replace
  path: /spec/template/spec/initContainers/0/startupProbe/failureThreshold
  value: 300
