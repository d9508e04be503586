# A Prometheus rule file, and equally the `spec` of a PrometheusRule. No rule assumes a job name.
groups:
  - name: kube-skim
    rules:
      - alert: KubeSkimDown
        expr: up == 0 and on (job, instance) last_over_time(skim_buffered_bytes[1d])
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: kube-skim at {{ $labels.instance }} cannot be scraped.
          description: If the pod keeps restarting, its previous log or an OOMKilled status says why.

      - alert: KubeSkimResourceFailed
        expr: skim_resource_state{state="failed"} == 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.resource }} has failed on {{ $labels.instance }}, and its reads get 503."
          description: /q/status gives the cause, such as a missing right or max-bytes.

      - alert: KubeSkimResourceNotSynced
        expr: skim_resource_state{state="syncing"} == 1
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.resource }} has not synced on {{ $labels.instance }}, and its reads get 503."
          description: The log shows the first list's progress, or why the apiserver cannot be reached.

      - alert: KubeSkimResourceAbsent
        expr: skim_resource_state{state="absent"} == 1
        for: 15m
        labels:
          severity: info
        annotations:
          summary: The cluster does not serve {{ $labels.resource }}, and its reads get 404.
          description: Install its CRD, or correct the resource setting.

      # Probes stay green through an outage, so nothing else reports this.
      - alert: KubeSkimResourceStale
        # Keep the threshold above skim.heartbeat plus 5 s, which a healthy resource can reach.
        expr: skim_resource_staleness_seconds > 120
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.resource }} on {{ $labels.instance }} was last confirmed {{ $value | humanizeDuration }} ago."
          description: Reads get the last snapshot, with a Warning header. /q/status gives the last error.

      - alert: KubeSkimResourceNearMaxBytes
        expr: skim_resource_held_bytes / skim_resource_max_bytes > 0.8
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.resource }} on {{ $labels.instance }} holds {{ $value | humanizePercentage }} of its max-bytes."
          description: Past it, the resource stops following changes. Trim the largest fields on /q/status, or add memory.

      - alert: KubeSkimPoolNearlyFull
        expr: skim_pool_bytes / skim_pool_max_bytes > 0.8
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "The memory pool of {{ $labels.instance }} is {{ $value | humanizePercentage }} full."
          description: When it is full, the largest resource stops. Trim the largest fields on /q/status, or add memory.

      - alert: KubeSkimRelistingOften
        expr: increase(skim_resource_relists_total[15m]) > 10
        # Longer than the window: a start lists once for each configured namespace, and must not fire.
        for: 20m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} keeps relisting {{ $labels.resource }}."
          description: Each relist loads the apiserver. Look for a proxy that cuts watches, or a restarting apiserver.

      - alert: KubeSkimSnapshotNotWritten
        expr: increase(skim_resource_snapshot_errors_total[10m]) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} cannot write its snapshot of {{ $labels.resource }}."
          description: Reads are not affected, but a restart would find old data or none. The log gives the cause.

      - alert: KubeSkimSettingsNotInForce
        expr: skim_reload_refused + skim_reload_restart_keys + skim_rebuilds > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} is not serving what its settings files say."
          description: The status page says why. If the files are wrong, a new pod cannot start.

      - alert: KubeSkimWildcardIncomplete
        expr: skim_wildcard_past_limit + skim_wildcard_discovery_failing > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} may lack resources that its wildcards cover."
          description: Discovery is failing, or skim.limits.resources is too low. The status page says which.

      - alert: KubeSkimLeasesFailing
        expr: skim_fleet_failing > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} cannot use its fleet's Leases, so watchers may keep an old shape."
          description: The status page says why. kube-skim rbac prints the Role that it needs.

      - alert: KubeSkimShapesMixed
        expr: skim_fleet_unsettled > 0
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "The fleet of {{ $labels.instance }} has not settled on one shape, so watchers may hold two."
          description: Finish or undo the rollout, and check that no other set of replicas has the same skim.fleet.

      - alert: KubeSkimServerErrors
        expr: |
          sum without (resource, verb, code) (rate(skim_requests_total{code=~"5.."}[5m]))
            / sum without (resource, verb, code) (rate(skim_requests_total[5m])) > 0.05
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} answers {{ $value | humanizePercentage }} of requests with 5xx."
          description: Each answer's Status message gives the cause.

      - alert: KubeSkimAtLimit
        expr: sum without (resource, verb, code) (rate(skim_requests_total{code="429"}[5m])) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} is refusing requests with 429."
          description: Each answer's Status message names the limit.

      - alert: KubeSkimReviewsUnavailable
        expr: rate(skim_auth_decisions_total{decision="unavailable"}[2m]) > 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} cannot review tokens or access, so callers get 503."
          description: Check the apiserver, and that the ServiceAccount may create TokenReviews and SubjectAccessReviews.
