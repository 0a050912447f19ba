# What a job needs for train.py: the annotation, and its annotations as a file.
apiVersion: batch/v1
kind: Job
metadata:
  name: train
spec:
  template:
    metadata:
      annotations:
        nodemend.io/checkpoint: 5m
    spec:
      restartPolicy: Never
      containers:
        - name: train
          image: registry.example.com/train:your-version
          command: [torchrun, --standalone, --nproc-per-node=8, train.py]
          resources: {limits: {nvidia.com/gpu: 8}}
          volumeMounts:
            - {name: pod, mountPath: /etc/pod}
            - {name: checkpoints, mountPath: /checkpoints}
      volumes:
        - name: pod
          downwardAPI:
            items: [{path: annotations, fieldRef: {fieldPath: metadata.annotations}}]
        - name: checkpoints
          persistentVolumeClaim: {claimName: checkpoints}
