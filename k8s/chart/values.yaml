# internal  A Deployment on plain HTTP. Its NetworkPolicy is the only guard.
# shared    A Deployment on TLS. Each caller reads what the apiserver would let its token read.
# sidecar   No pods: only the settings and rights of a container that a parent chart includes.
mode: internal

# What to cache, by a NAME of your choice, with the keys of skim.resources.NAME. At least one entry
# is required. The chart derives the RBAC rules from these.
resources: {}
#  certs:
#    resource: certificates.cert-manager.io
#    namespaces: [shop, billing]
#    keep: [spec.dnsNames, status.notAfter]

# Other settings, by their full keys. Those that the chart derives from other values are refused.
settings:
  # Each open watch costs the apiserver two reviews this often, and outlives a revoked right as long.
  skim.auth.stream-recheck: 5m
  # In the modes shared and sidecar, pass to the apiserver what is not cached: reads, or all.
  # skim.forward: reads

# Running pods take up a change of `resources`. Any other change still rolls them.
reload: false

image:
  repository: kube-skim
  # The default is the chart's appVersion.
  tag: ""
  # Such as sha256:0123..., in place of the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

nameOverride: ""
fullnameOverride: ""
# For every object.
commonLabels: {}
# For the names in certificates.
clusterDomain: cluster.local

rbac:
  # With false, grant what `kube-skim rbac` prints yourself. The release's notes have the command.
  create: true

serviceAccount:
  create: true
  # The default is the release's full name. It may be a template, as in "{{ .Release.Name }}-app".
  name: ""
  annotations: {}

# How the server and the node copies stop. terminationGracePeriodSeconds follows from these.
shutdown:
  # Go on serving after SIGTERM, until every node has dropped the pod from the Service.
  delaySeconds: 5
  # Then end watches evenly over this time, so that their clients do not all come back at once.
  drainSeconds: 20
  # Then let reads in flight finish.
  timeoutSeconds: 10

# For kube-skim's container. It meets the `restricted` level whatever pod it is in.
securityContext:
  runAsNonRoot: true
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
  seccompProfile:
    type: RuntimeDefault
podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault

# The Deployment, in the modes internal and shared.
server:
  replicas: 2
  # The heap follows the memory limit, and so does the request. `helm test --logs` prints the limit
  # that your data needs. A CPU limit would stretch the start and every relist.
  containerResources:
    requests:
      cpu: 100m
    limits:
      memory: 212Mi
  # These override the `settings` above.
  settings: {}
  # Keep each cache's last state on disk, so that a container can restart while the apiserver is down.
  snapshots:
    enabled: false
    # A volume's source, such as {hostPath: {path: /var/lib/kube-skim}}. The default is an emptyDir.
    volume: {}
  env: []
  extraVolumes: []
  extraVolumeMounts: []
  podLabels: {}
  podAnnotations: {}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
  # A constraint with no labelSelector gets that of these pods.
  topologySpreadConstraints:
    - topologyKey: kubernetes.io/hostname
      maxSkew: 1
      whenUnsatisfiable: ScheduleAnyway
  # An old replica goes only once its successor has synced.
  rollingUpdate:
    maxSurge: 1
    maxUnavailable: 0
  # In mode shared, the Secret with tls.crt and tls.key. The default is FULLNAME-tls.
  tlsSecret: ""
  service:
    type: ClusterIP
    annotations: {}
  podDisruptionBudget:
    enabled: true
    maxUnavailable: 1
  autoscaling:
    enabled: false
    minReplicas: 2
    maxReplicas: 10
    # Not memory: every replica holds all the objects, however many replicas there are.
    metrics:
      - type: Resource
        resource:
          name: cpu
          target:
            type: AverageValue
            averageValue: 500m
    # Each new replica lists everything, and each one that goes sends its watchers to the others.
    behavior:
      scaleUp:
        stabilizationWindowSeconds: 120
      scaleDown:
        stabilizationWindowSeconds: 600
        policies:
          - type: Pods
            value: 1
            periodSeconds: 120

# A copy on each node, which reads from the server. The Service FULLNAME-node leads a pod to the
# copy on its own node. Callers are admitted as they are to the server. A key with no comment here
# or under `sidecar` is as under `server`.
node:
  enabled: false
  # A copy caches each entry of `resources`, as the server has trimmed it. These keys narrow that.
  resources: {}
  #  pods:
  #    field-selector: spec.nodeName=${NODE_NAME}
  # The NAMEs that the copies do not cache.
  omit: []
  containerResources:
    requests:
      cpu: 20m
    limits:
      memory: 212Mi
  settings: {}
  snapshots:
    enabled: false
    volume: {}
  env: []
  extraVolumes: []
  extraVolumeMounts: []
  podLabels: {}
  podAnnotations: {}
  priorityClassName: ""
  nodeSelector: {}
  # On a node with no copy, the Service leads nowhere.
  tolerations:
    - operator: Exists
  affinity: {}
  # The new copy syncs beside the old one, so a node needs room for both.
  rollingUpdate:
    maxSurge: 10%
    maxUnavailable: 0
  serviceAccount:
    create: true
    # The default is FULLNAME-node.
    name: ""
    annotations: {}
  # In mode shared, a Secret of their own, which keeps the server's key off the other nodes. The
  # default is FULLNAME-node-tls.
  tlsSecret: ""
  # The authority of the server's certificate: {configMap: NAME} or {secret: NAME}, and a `key` if
  # that is not ca.crt. The default is the ca.crt in the copies' own Secret.
  upstreamCa: {}

# The container of the template "kube-skim.sidecar", in mode sidecar.
sidecar:
  # On 127.0.0.1.
  port: 8080
  managementPort: 9000
  # The application is held back until the cache has synced. After this long, kube-skim is restarted.
  startupSeconds: 300
  # The URL of another kube-skim to read from, in place of the apiserver.
  upstream: ""
  # For an https:// upstream: {configMap: NAME} or {secret: NAME}, and a `key` if that is not ca.crt.
  upstreamCa: {}
  containerResources:
    requests:
      cpu: 100m
    limits:
      memory: 212Mi
  snapshots:
    enabled: false
    volume: {}
  env: []
  extraVolumes: []
  extraVolumeMounts: []

networkPolicy:
  # In mode internal, false lets every pod of the cluster read everything that is cached.
  enabled: true
  # NetworkPolicy peers that may reach the API, besides the pods in this namespace that are labelled
  # FULLNAME-client: "true". In mode shared, an empty list admits everybody.
  clients: []
  # The peers that may reach the management port, which has no authentication.
  monitoring:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: monitoring

# In mode shared, have cert-manager fill the TLS Secrets.
certificate:
  enabled: false
  # Such as {kind: ClusterIssuer, name: internal}. The default is an authority for this release alone.
  issuerRef: {}
  # For the server, besides its Service's names.
  extraDnsNames: []
  duration: 2160h

# Without it, the pods carry prometheus.io/* annotations.
serviceMonitor:
  enabled: false
  labels: {}
  interval: 30s
  relabelings: []
  metricRelabelings: []

# The alerts cover every kube-skim that Prometheus scrapes, so one release is enough.
prometheusRule:
  enabled: false
  labels: {}
