apiVersion: apps/v1
kind: Deployment
metadata:
  name: kube-skim
spec:
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9000"
        prometheus.io/path: /q/metrics
    spec:
      serviceAccountName: kube-skim
      # The environment is a source of settings: a Service named "skim" would inject SKIM_PORT.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: kube-skim
          image: kube-skim
          env:
            - name: QUARKUS_CONFIG_LOCATIONS
              value: /etc/kube-skim/resources.properties,/etc/kube-skim/access.properties
            # The kubelet probes the pod's address, not loopback.
            - name: QUARKUS_MANAGEMENT_HOST
              value: 0.0.0.0
          ports:
            - name: management
              containerPort: 9000
          # The heap is sized from the memory limit; see docs/performance.md. There is no CPU limit,
          # because throttling would stretch the start and every relist.
          resources:
            requests:
              cpu: 100m
              memory: 212Mi
            limits:
              memory: 212Mi
          startupProbe:
            httpGet:
              path: /q/health/started
              port: management
            periodSeconds: 1
            failureThreshold: 60
          readinessProbe:
            httpGet:
              path: /q/health/ready
              port: management
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet:
              path: /q/health/live
              port: management
            periodSeconds: 10
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: settings
              mountPath: /etc/kube-skim
              readOnly: true
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: settings
          configMap:
            name: kube-skim
        - name: tmp
          emptyDir:
            sizeLimit: 64Mi
