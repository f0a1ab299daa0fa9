apiVersion: apps/v1
kind: Deployment
metadata:
  name: trawl-worker
spec:
  replicas: 2
  selector:
    matchLabels: { app: trawl-worker }
  template:
    metadata:
      labels: { app: trawl-worker, redis-client: "true" }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9464" }
    spec:
      # A Service named trawl-metrics would otherwise set TRAWL_METRICS_PORT=tcp://...
      enableServiceLinks: false
      # Requests under way get their --timeout (30 s) to end.
      terminationGracePeriodSeconds: 60
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: worker
          image: trawl
          args: [worker]
          env:
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: { name: trawl-redis, key: password }
            - { name: TRAWL_REDIS, value: "redis://:$(REDIS_PASSWORD)@redis:6379" }
            - { name: TRAWL_LOG_FORMAT, value: json }
            # The default is one for each of the node's cores, which the memory limit does not grow with.
            - { name: TRAWL_THREADS, value: "2" }
            - { name: TRAWL_METRICS_PORT, value: "0.0.0.0:9464" }
            - name: TRAWL_OUTPUT
              valueFrom:
                configMapKeyRef: { name: trawl-output, key: output }
          # The AWS_* variables, unless the pod gets a role from its cluster.
          envFrom:
            - secretRef: { name: trawl-s3, optional: true }
          ports:
            - { name: metrics, containerPort: 9464 }
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            # A worker may take 500 MB with content on, and a pod above its request is the first to be evicted.
            requests: { cpu: 500m, memory: 512Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: crawls, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        # Only a cache: the results are in the output.
        - { name: crawls, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
