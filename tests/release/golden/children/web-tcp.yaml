apiVersion: v1
kind: Service
metadata:
  annotations: {upkeep.dev/owner: AppService/web-tcp, upkeep.dev/rendering: fc8762d78004d36ff7b11f7532cb8818}
  labels: {app: web-tcp, app.kubernetes.io/managed-by: upkeep}
  name: web-tcp
  namespace: default
spec:
  ports:
  - {port: 80, protocol: TCP, targetPort: 8080}
  selector: {app: web-tcp}
  type: NodePort
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations: {upkeep.dev/owner: AppService/web-tcp, upkeep.dev/rendering: 7afe9d3baa1b64aeb77ac7ed62a6cc66}
  labels: {app: web-tcp, app.kubernetes.io/managed-by: upkeep}
  name: web-tcp
  namespace: default
spec:
  replicas: 1
  selector:
    matchLabels: {app: web-tcp}
  template:
    metadata:
      labels: {app: web-tcp}
    spec:
      containers:
      - image: web:1
        imagePullPolicy: IfNotPresent
        livenessProbe:
          tcpSocket: {host: localhost, port: 8080}
        name: web-tcp
        ports:
        - {containerPort: 8080, protocol: TCP}
        readinessProbe:
          tcpSocket: {host: localhost, port: 8080}
        startupProbe:
          tcpSocket: {host: localhost, port: 8080}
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
