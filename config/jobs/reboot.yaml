# For repair: {action: job, job: nodemend-jobs/reboot}. Needs systemd on the node.
apiVersion: batch/v1
kind: CronJob
metadata: {name: reboot, namespace: nodemend-jobs}
spec:
  # Only a template. 31 February never comes, should someone resume it.
  suspend: true
  schedule: "0 0 31 2 *"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          hostPID: true
          automountServiceAccountToken: false
          containers:
            - name: reboot
              image: busybox:1.37
              securityContext: {privileged: true}
              # The delay lets the kubelet report that the Job has succeeded.
              command: [nsenter, -t, "1", -m, --, systemd-run, --on-active=10, systemctl, reboot]
