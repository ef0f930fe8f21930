# PostgreSQL, for glossaries and documents. To use one of your own, leave this out and change the frontends' URL.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: nmtserve-store
spec:
  serviceName: nmtserve-store
  selector:
    matchLabels: { app: nmtserve-store }
  template:
    metadata:
      labels: { app: nmtserve-store }
    spec:
      automountServiceAccountToken: false
      securityContext: { runAsNonRoot: true, runAsUser: 999, fsGroup: 999, fsGroupChangePolicy: OnRootMismatch }
      containers:
        - name: postgres
          image: postgres:17
          env:
            - { name: POSTGRES_USER, value: nmtserve }
            - { name: PGDATA, value: /var/lib/postgresql/data/store }
            - name: POSTGRES_PASSWORD
              valueFrom:
                secretKeyRef: { name: nmtserve, key: database-password }
          ports:
            - { name: postgres, containerPort: 5432 }
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { memory: 1Gi }
          readinessProbe:
            exec:
              command: [pg_isready, --host, 127.0.0.1, --username, nmtserve]
            periodSeconds: 5
          volumeMounts: [{ name: data, mountPath: /var/lib/postgresql/data }]
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 20Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: nmtserve-store
spec:
  clusterIP: None
  selector: { app: nmtserve-store }
  ports:
    - { name: postgres, port: 5432 }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: nmtserve-store
spec:
  podSelector:
    matchLabels: { app: nmtserve-store }
  ingress:
    - from:
        - podSelector:
            matchLabels: { app: nmtserve-frontend }
