apiVersion: app.treesir.pub.treesir.pub/v1alpha1
kind: AppService
metadata:
  name: db
spec:
  image: postgres:17
  size: 1
  ports:
    - port: 5432
  commonLabels: {app.kubernetes.io/part-of: shop}
  envs:
    - {name: PGDATA, value: /data/postgres}
    # PostgreSQL reads it only when it creates the database.
    - name: POSTGRES_PASSWORD
      valueFrom: {secretKeyRef: {name: db, key: password}}
  storage: {size: 1Gi, mountPath: /data}
---
apiVersion: v1
kind: Secret
metadata:
  name: db
stringData:
  # pulumi config set --secret dbPassword
  password: {fromConfig: dbPassword}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: db
spec:
  podSelector:
    matchLabels: {app: db}
  ingress:
    - from:
        - podSelector:
            matchLabels: {app: api}
        - podSelector:
            matchLabels: {upkeep.dev/job-of: api}
