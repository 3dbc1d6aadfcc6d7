apiVersion: v1
kind: Service
metadata:
  annotations: {upkeep.dev/owner: AppService/web-tcp, upkeep.dev/rendering: 0ad9662ab7bb961ba4aba4eaca60fe3a, upkeep.dev/type-from: default}
  labels: {app: web-tcp, app.kubernetes.io/managed-by: upkeep}
  name: web-tcp
  namespace: default
spec:
  ports:
  - {port: 80, protocol: TCP, targetPort: 8080}
  selector: {app: web-tcp, upkeep.dev/app: appservice-web-tcp}
  type: ClusterIP
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations: {upkeep.dev/owner: AppService/web-tcp, upkeep.dev/rendering: 70cfde7699e029d292e0fde499560fb6}
  labels: {app: web-tcp, app.kubernetes.io/managed-by: upkeep}
  name: web-tcp
  namespace: default
spec:
  minReadySeconds: 10
  replicas: 1
  selector:
    matchLabels: {app: web-tcp}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
    type: RollingUpdate
  template:
    metadata:
      labels: {app: web-tcp, upkeep.dev/app: appservice-web-tcp}
    spec:
      automountServiceAccountToken: false
      containers:
      - image: web:1
        imagePullPolicy: IfNotPresent
        lifecycle:
          preStop:
            sleep: {seconds: 5}
        livenessProbe:
          tcpSocket: {host: '', port: 8080}
        name: web-tcp
        ports:
        - {containerPort: 8080, protocol: TCP}
        readinessProbe:
          tcpSocket: {host: '', port: 8080}
        startupProbe:
          tcpSocket: {host: '', port: 8080}
      terminationGracePeriodSeconds: 35
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  annotations: {nginx.ingress.kubernetes.io/rewrite-target: /, upkeep.dev/owner: AppService/web-tcp, upkeep.dev/rendering: 1e7bebff337dbe79536650d294e68359}
  labels: {app: web-tcp, app.kubernetes.io/managed-by: upkeep}
  name: web-tcp
  namespace: default
spec:
  rules:
  - host: tcp.example.com
    http:
      paths:
      - backend:
          service:
            name: web-tcp
            port: {number: 80}
        path: /
        pathType: Prefix
