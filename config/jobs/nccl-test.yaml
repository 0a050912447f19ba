# For verify: {job: nodemend-jobs/nccl-test}: an all-reduce across one node's GPUs. Set the image
# to one with NVIDIA's nccl-tests, and both numbers to what a healthy machine of yours has.
apiVersion: batch/v1
kind: CronJob
metadata: {name: nccl-test, namespace: nodemend-jobs}
spec:
  # Only a template. 31 February never comes, should someone resume it.
  suspend: true
  schedule: "0 0 31 2 *"
  jobTemplate:
    spec:
      activeDeadlineSeconds: 600
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          containers:
            - name: all-reduce
              image: registry.example.com/nccl-tests:your-version
              env:
                - {name: LEAST_GB_PER_SECOND, value: "100"}
              command:
                - bash
                - -euo
                - pipefail
                - -c
                - |
                  all_reduce_perf -b 1G -e 4G -f 2 -g 8 | tee /tmp/result
                  awk -v least="$LEAST_GB_PER_SECOND" '/Avg bus bandwidth/ { passed = $NF >= least } END { exit !passed }' /tmp/result
              resources: {limits: {nvidia.com/gpu: 8}}
              volumeMounts: [{name: shm, mountPath: /dev/shm}]
          volumes: [{name: shm, emptyDir: {medium: Memory}}]
