apiVersion: apps/v1
kind: Deployment
metadata:
  name: nmtserve-triton
spec:
  selector:
    matchLabels: { app: nmtserve-triton }
  template:
    spec:
      tolerations:
        - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
      containers:
        - name: triton
          resources:
            requests: { memory: 4Gi }
            limits: { nvidia.com/gpu: "1", memory: 16Gi }
