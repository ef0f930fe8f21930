# Needs Prometheus, and prometheus-adapter with the rule in ../prometheus-adapter-values.yaml.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: nmtserve-triton
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: nmtserve-triton }
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Pods
      pods:
        metric: { name: nmtserve_queue_wait_seconds }
        target: { type: AverageValue, averageValue: 500m }
