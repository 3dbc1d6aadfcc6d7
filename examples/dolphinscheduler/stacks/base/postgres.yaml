apiVersion: app.treesir.pub.treesir.pub/v1alpha1
kind: AppService
metadata:
  name: postgres
spec:
  image: postgres:15
  size: 1
  ports:
    - port: 5432
  envs:
    - {name: PGDATA, value: /data/postgres}
    - {name: POSTGRES_DB, value: dolphinscheduler}
    - {name: POSTGRES_USER, value: scheduler}
    # PostgreSQL reads it only when it creates the database.
    - name: POSTGRES_PASSWORD
      valueFrom: {secretKeyRef: {name: passwords, key: database}}
  storage: {size: 2Gi, mountPath: /data}
