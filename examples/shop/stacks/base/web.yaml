apiVersion: app.treesir.pub.treesir.pub/v1alpha1
kind: AppService
metadata:
  name: web
spec:
  image: nginxinc/nginx-unprivileged:1.27
  size: 2
  hostname: shop.example.com
  ports:
    - {port: 80, targetPort: 8080}
  readinessProbe:
    httpGet: {port: 8080}
    periodSeconds: 2
  commonLabels: {app.kubernetes.io/part-of: shop}
  files:
    /usr/share/nginx/html/index.html: |
      <!doctype html>
      <title>The shop</title>
      <a href="/api/products">Our products</a>
