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
          labels: { app: trawl-nightly, redis-client: "true" }
          annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9464" }
        spec:
          restartPolicy: Never
          # A Service named trawl-metrics would otherwise set TRAWL_METRICS_PORT=tcp://...
          enableServiceLinks: false
          # Requests under way get their --timeout (30 s) to end, and then the report is written.
          terminationGracePeriodSeconds: 120
          automountServiceAccountToken: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 1000
            runAsGroup: 1000
            fsGroup: 1000
            seccompProfile: { type: RuntimeDefault }
          containers:
            - name: coordinator
              image: trawl
              # Your seeds and settings.
              args:
                - crawl
                - https://example.com/
                - --refresh
                - --max-time=6h
                - --fail-on=errors:20%
                - --fail-on=new-broken-links
              env:
                - name: REDIS_PASSWORD
                  valueFrom:
                    secretKeyRef: { name: trawl-redis, key: password }
                - { name: TRAWL_REDIS, value: "redis://:$(REDIS_PASSWORD)@redis:6379" }
                - { name: TRAWL_LOG_FORMAT, value: json }
                # One name for every night: a retry goes on with the round, and the next night is compared with it.
                - { name: TRAWL_NAME, value: nightly }
                # Redis then holds a result only until the output has it.
                - { name: TRAWL_TRIM_RESULTS, value: "true" }
                - { name: TRAWL_WORKERS, value: "0" }
                - { name: TRAWL_METRICS_PORT, value: "0.0.0.0:9464" }
                - name: TRAWL_OUTPUT
                  valueFrom:
                    configMapKeyRef: { name: trawl-output, key: output }
                - { name: TRAWL_PUSHGATEWAY, value: "http://pushgateway:9091" }
              # The AWS_* variables, unless the pod gets a role from its cluster.
              envFrom:
                - secretRef: { name: trawl-s3, optional: true }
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
            # Only a cache: the results are in the output.
            - { name: crawls, emptyDir: {} }
            - { name: tmp, emptyDir: {} }
