apiVersion: app.treesir.pub.treesir.pub/v1alpha1
kind: AppService
metadata:
  name: web
  namespace: dev
spec:
  image: nginxinc/nginx-unprivileged:1.27
  size: 2
  hostname: web.dev.example.com
  ports:
    - port: 80
      targetPort: 8080
  readinessProbe:
    httpGet: {path: /, port: 8080}
