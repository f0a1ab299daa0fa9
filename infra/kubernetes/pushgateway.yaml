# Scrape it with honor_labels: true. If the cluster has one already, point TRAWL_PUSHGATEWAY there and drop this file.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: pushgateway
spec:
  serviceName: pushgateway
  selector:
    matchLabels: { app: trawl-pushgateway }
  template:
    metadata:
      labels: { app: trawl-pushgateway }
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        runAsGroup: 65534
        fsGroup: 65534
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: pushgateway
          image: prom/pushgateway:v1.11.1
          # Without the file, a restart would forget the last success, and silence the alert on it.
          args: [--persistence.file=/data/metrics, --persistence.interval=10s]
          ports:
            - { name: http, containerPort: 9091 }
          readinessProbe:
            httpGet: { path: /-/ready, port: http }
          resources:
            requests: { cpu: 10m, memory: 32Mi }
            limits: { memory: 128Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 1Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: pushgateway
spec:
  selector: { app: trawl-pushgateway }
  ports:
    - { name: http, port: 9091 }
