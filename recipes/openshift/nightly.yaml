# The nightly report as a CronJob, with its image built from the unpacked Linux archive. It needs no grant.
apiVersion: image.openshift.io/v1
kind: ImageStream
metadata:
  name: denylens
spec:
  lookupPolicy:
    local: true
---
apiVersion: build.openshift.io/v1
kind: BuildConfig
metadata:
  name: denylens
spec:
  source:
    type: Binary
    binary: {}
  strategy:
    type: Docker
    dockerStrategy:
      dockerfilePath: Containerfile
  output:
    to:
      kind: ImageStreamTag
      name: denylens:latest
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: denylens
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 10Gi
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: denylens-nightly
spec:
  schedule: "30 5 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # A second try would post the report again.
      backoffLimit: 0
      activeDeadlineSeconds: 14400
      template:
        metadata:
          annotations:
            openshift.io/required-scc: restricted-v2
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext:
            runAsNonRoot: true
            seccompProfile:
              type: RuntimeDefault
          containers:
          - name: report
            image: denylens:latest
            command: [denylens-nightly]
            args: ["4.20"]
            workingDir: /data
            env:
            - name: SLACK_WEBHOOK
              valueFrom:
                secretKeyRef:
                  name: denylens
                  key: slack-webhook
                  optional: true
            resources:
              requests:
                cpu: "1"
                memory: 512Mi
              limits:
                cpu: "2"
                memory: 1Gi
            securityContext:
              allowPrivilegeEscalation: false
              readOnlyRootFilesystem: true
              capabilities:
                drop: [ALL]
            volumeMounts:
            - name: data
              mountPath: /data
            - name: tmp
              mountPath: /tmp
          volumes:
          - name: data
            persistentVolumeClaim:
              claimName: denylens
          - name: tmp
            emptyDir: {}
