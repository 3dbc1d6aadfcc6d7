apiVersion: app.treesir.pub.treesir.pub/v1alpha1
kind: AppService
metadata:
  name: web
spec:
  image: nginxinc/nginx-unprivileged:1.27
  size: 2
  hostname: web.example.com
  ports:
    - port: 80
      targetPort: 8080
  readinessProbe:
    httpGet: {path: /, port: 8080}
  resources:
    requests: {cpu: 100m, memory: 64Mi}
    limits: {memory: 128Mi}
  securityContext:
    runAsNonRoot: true
    allowPrivilegeEscalation: false
    capabilities: {drop: [ALL]}
    seccompProfile: {type: RuntimeDefault}
