apiVersion: app.treesir.pub.treesir.pub/v1alpha1
kind: AppService
metadata:
  name: api
spec:
  image: shop-api:1 # Built from api/.
  size: 2
  hostname: shop.example.com
  path: /api
  ports:
    - {port: 80, targetPort: 8080}
  readinessProbe:
    httpGet: {port: 8080, path: /api/products}
    periodSeconds: 2
  commonLabels: {app.kubernetes.io/part-of: shop}
  envs:
    - {name: PGHOST, value: db}
    - {name: PGUSER, value: postgres}
    - name: PGPASSWORD
      valueFrom: {secretKeyRef: {name: db, key: password}}
  files:
    /etc/shop/shop.toml: |
      currency = "EUR"
    /etc/shop/migrations/1-products.sql: |
      CREATE TABLE products (name text PRIMARY KEY, cents integer NOT NULL);
      INSERT INTO products VALUES ('Kettle', 2900), ('Teapot', 1900);
  storage: {size: 1Gi, mountPath: /var/lib/shop}
  podSecurityContext: {fsGroup: 65534}
  # Several pods may write uploads at once, so they need not all stop first.
  strategy: {type: RollingUpdate}
  beforeRollout:
    command: [shop, migrate]
    activeDeadlineSeconds: 240
  cronJobs:
    - name: report
      schedule: "30 2 * * *"
      timeZone: Europe/Berlin
      command: [shop, report]
      mountStorage: true
  podTemplate:
    spec:
      containers:
        - name: proxy
          image: nginxinc/nginx-unprivileged:1.27
          volumeMounts:
            - {name: proxy, mountPath: /etc/nginx/conf.d}
      volumes:
        - {name: proxy, configMap: {name: api-proxy}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: api-proxy
data:
  default.conf: |
    server {
      listen 8080;
      client_max_body_size 10m;
      location / { proxy_pass http://127.0.0.1:8000; }
    }
