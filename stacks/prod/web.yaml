apiVersion: app.treesir.pub.treesir.pub/v1alpha1
kind: AppService
metadata:
  name: web
  namespace: prod
spec:
  image: nginxinc/nginx-unprivileged:1.27
  size: 3
  hostname: www.example.com
  ingress:
    className: traefik
    tlsSecretName: www-tls
  serviceType: ClusterIP
  ports:
    - port: 80
      targetPort: 8080
  resources:
    requests: {cpu: 100m, memory: 64Mi}
    limits: {memory: 128Mi}
  readinessProbe:
    httpGet: {path: /, port: 8080}
  livenessProbe:
    tcpSocket: {port: 8080}
  securityContext:
    runAsNonRoot: true
    allowPrivilegeEscalation: false
    capabilities: {drop: [ALL]}
    seccompProfile: {type: RuntimeDefault}
  topologySpreadConstraints:
    - maxSkew: 1
      topologyKey: kubernetes.io/hostname
      whenUnsatisfiable: ScheduleAnyway
  autoscaling:
    minReplicas: 3
    maxReplicas: 10
  disruptionBudget:
    maxUnavailable: 1
