apiVersion: apps/v1
kind: Deployment
metadata:
  name: nmtserve-triton
spec:
  selector:
    matchLabels: { app: nmtserve-triton }
  template:
    metadata:
      labels: { app: nmtserve-triton }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "8002" }
    spec:
      # Kubernetes would otherwise set NMTSERVE_PORT and the like to the addresses of services.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 60
      securityContext: { runAsNonRoot: true, fsGroup: 10001 }
      initContainers:
        - name: init
          image: nmtserve-frontend
          args: [init]
          volumeMounts: [{ name: models, mountPath: /models }]
      containers:
        - name: triton
          image: nmtserve-triton
          env:
            - name: NMTSERVE_ADMIN_KEY
              valueFrom:
                secretKeyRef: { name: nmtserve, key: admin-key }
          ports:
            - { name: http, containerPort: 8000 }
            - { name: grpc, containerPort: 8001 }
            - { name: metrics, containerPort: 8002 }
          resources:
            # The CPU limit sets the number of decoding threads.
            requests: { cpu: "4", memory: 2Gi }
            limits: { cpu: "4", memory: 4Gi }
          startupProbe:
            httpGet: { path: /v2/health/live, port: http }
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: { path: /v2/health/ready, port: http }
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: { path: /v2/health/live, port: http }
            timeoutSeconds: 5
          lifecycle:
            preStop:
              exec:
                command: [sleep, "10"] # until the frontends have seen it leave
          volumeMounts:
            - { name: models, mountPath: /models, readOnly: true }
            - { name: shared-memory, mountPath: /dev/shm }
      volumes:
        # Each pod fetches the starter. For your own models, mount a shared volume that holds the repository.
        - { name: models, emptyDir: {} }
        - { name: shared-memory, emptyDir: { medium: Memory, sizeLimit: 1Gi } }
---
apiVersion: v1
kind: Service
metadata:
  name: nmtserve-triton
spec:
  clusterIP: None # the frontends look up the pods, and balance the load themselves
  selector: { app: nmtserve-triton }
  ports:
    - { name: http, port: 8000 }
    - { name: grpc, port: 8001 }
---
# Triton asks for no API key, so only the frontends may translate with it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: nmtserve-triton
spec:
  podSelector:
    matchLabels: { app: nmtserve-triton }
  ingress:
    - from:
        - podSelector:
            matchLabels: { app: nmtserve-frontend }
    - ports: [{ port: 8002 }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: nmtserve-triton
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: nmtserve-triton }
