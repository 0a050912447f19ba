# For verify: {job: nodemend-jobs/dcgm-diag}. Set the image to NVIDIA's DCGM image
# that suits your driver, and the number of GPUs to your machines'.
apiVersion: batch/v1
kind: CronJob
metadata: {name: dcgm-diag, namespace: nodemend-jobs}
spec:
  # Only a template. 31 February never comes, should someone resume it.
  suspend: true
  schedule: "0 0 31 2 *"
  jobTemplate:
    spec:
      activeDeadlineSeconds: 1800
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          containers:
            - name: diag
              image: registry.example.com/dcgm:your-version
              command: [sh, -ec, "nv-hostengine; dcgmi diag --run 2"]
              securityContext: {capabilities: {add: [SYS_ADMIN]}}
              resources: {limits: {nvidia.com/gpu: 8}}
