apiVersion: apps/v1
kind: Deployment
metadata:
  name: nmtserve-frontend
spec:
  replicas: 2
  selector:
    matchLabels: { app: nmtserve-frontend }
  template:
    metadata:
      labels: { app: nmtserve-frontend }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "5000" }
    spec:
      # Kubernetes would otherwise set NMTSERVE_PORT and the like to the addresses of services.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 120
      securityContext: { runAsNonRoot: true }
      containers:
        - name: frontend
          image: nmtserve-frontend
          args: [serve, --triton-url, "dns://nmtserve-triton:8000"]
          env:
            - name: NMTSERVE_ADMIN_KEY
              valueFrom:
                secretKeyRef: { name: nmtserve, key: admin-key }
            - name: NMTSERVE_API_KEYS
              valueFrom:
                secretKeyRef: { name: nmtserve, key: api-keys, optional: true }
            - name: PGPASSWORD
              valueFrom:
                secretKeyRef: { name: nmtserve, key: database-password }
            - { name: NMTSERVE_DATABASE_URL, value: "postgresql://nmtserve@nmtserve-store/nmtserve" }
          ports:
            - { name: http, containerPort: 5000 }
          resources:
            requests: { cpu: 250m, memory: 256Mi }
            limits: { memory: 4Gi } # large documents are read here
          # Not /status: a frontend whose model is unloaded must still be reached by /reload_model.
          readinessProbe:
            httpGet: { path: /health, port: http }
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: { path: /v2/health/live, port: http }
            initialDelaySeconds: 5
            timeoutSeconds: 5
          lifecycle:
            preStop:
              exec:
                command: [sleep, "5"] # until the service has stopped sending it requests
---
apiVersion: v1
kind: Service
metadata:
  name: nmtserve
spec:
  selector: { app: nmtserve-frontend }
  ports:
    - { name: http, port: 5000 }
