kind: any
metadata:
  name: any
spec:
  template:
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              # The labels of NVIDIA's GPU operator, of ACK's GPU nodes, and of Lingjun.
              - matchExpressions:
                  - {key: nvidia.com/gpu.present, operator: DoesNotExist}
                  - {key: aliyun.accelerator/nvidia_name, operator: DoesNotExist}
                  - {key: alibabacloud.com/lingjun-worker, operator: DoesNotExist}
