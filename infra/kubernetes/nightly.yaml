apiVersion: batch/v1
kind: CronJob
metadata:
  name: trawl-nightly
spec:
  schedule: "0 2 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 3600
  jobTemplate:
    spec:
      backoffLimit: 6
      # --max-time counts anew in each pod, so this is what keeps one night from running into the next.
      activeDeadlineSeconds: 72000
      # With a failure policy, a pod is replaced only once it has ended. That matters: its SIGTERM cancels the crawl.
      podFailurePolicy:
        rules:
          # Wrong usage, --fail-on and `trawl cancel`: another try would end the same way, or undo the cancel.
          - action: FailJob
            onExitCodes: { containerName: coordinator, operator: In, values: [2, 3, 4] }
          # A drained or preempted node costs no try.
          - action: Ignore
            onPodConditions:
              - { type: DisruptionTarget, status: "True" }
      template:
        metadata:
          labels: { app: trawl-nightly, redis-client: "true", mounts: trawl-crawls }
          annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9464" }
        spec:
          restartPolicy: Never
          # A Service named trawl-metrics would otherwise set TRAWL_METRICS_PORT=tcp://...
          enableServiceLinks: false
          # Requests under way get their --timeout (30 s) to end, and then the report is written.
          terminationGracePeriodSeconds: 120
          automountServiceAccountToken: false
          # trawl-crawls is ReadWriteOnce, so its pods share a node. With a ReadWriteMany volume, take this out.
          affinity:
            podAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - topologyKey: kubernetes.io/hostname
                  labelSelector:
                    matchLabels: { mounts: trawl-crawls }
          securityContext:
            runAsNonRoot: true
            runAsUser: 1000
            runAsGroup: 1000
            fsGroup: 1000
            # Otherwise each new pod first walks every stored file.
            fsGroupChangePolicy: OnRootMismatch
            seccompProfile: { type: RuntimeDefault }
          initContainers:
            - name: remove-old-crawls
              image: trawl
              args: [rm, --older-than, 7d]
              env:
                - name: REDIS_PASSWORD
                  valueFrom:
                    secretKeyRef: { name: trawl-redis, key: password }
                - { name: TRAWL_REDIS, value: "redis://:$(REDIS_PASSWORD)@redis:6379" }
                - { name: TRAWL_LOG_FORMAT, value: json }
              resources:
                requests: { cpu: 100m, memory: 128Mi }
                limits: { memory: 512Mi }
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: { drop: [ALL] }
          containers:
            - name: coordinator
              image: trawl
              # Your seeds and settings.
              args: [crawl, "https://example.com/", --max-time, 6h]
              env:
                - name: REDIS_PASSWORD
                  valueFrom:
                    secretKeyRef: { name: trawl-redis, key: password }
                - { name: TRAWL_REDIS, value: "redis://:$(REDIS_PASSWORD)@redis:6379" }
                - { name: TRAWL_LOG_FORMAT, value: json }
                # Every pod of a Job has the same name here, so a retry resumes and the next night starts afresh.
                - name: TRAWL_NAME
                  valueFrom:
                    fieldRef: { fieldPath: "metadata.labels['batch.kubernetes.io/job-name']" }
                - { name: TRAWL_LABEL, value: nightly }
                - { name: TRAWL_WORKERS, value: "0" }
                - { name: TRAWL_METRICS_PORT, value: "0.0.0.0:9464" }
                - { name: TRAWL_PUSHGATEWAY, value: "http://pushgateway:9091" }
              ports:
                - { name: metrics, containerPort: 9464 }
              resources:
                requests: { cpu: 250m, memory: 384Mi }
                limits: { memory: 1Gi }
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: { drop: [ALL] }
              volumeMounts:
                - { name: crawls, mountPath: /data }
                - { name: tmp, mountPath: /tmp }
          volumes:
            - name: crawls
              persistentVolumeClaim: { claimName: trawl-crawls }
            - { name: tmp, emptyDir: {} }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: trawl-crawls
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: { storage: 20Gi }
