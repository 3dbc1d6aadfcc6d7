apiVersion: apps/v1
kind: Deployment
metadata:
  annotations: {upkeep.dev/owner: AppService/web-grpc, upkeep.dev/rendering: 79d53301a365a5e574db25d90e1afd8d}
  labels: {app: web-grpc, app.kubernetes.io/managed-by: upkeep}
  name: web-grpc
  namespace: default
spec:
  replicas: 0
  selector:
    matchLabels: {app: web-grpc}
  template:
    metadata:
      labels: {app: web-grpc}
    spec:
      containers:
      - image: web:1
        imagePullPolicy: IfNotPresent
        livenessProbe:
          grpc: {port: 9000, service: health}
        name: web-grpc
        readinessProbe:
          grpc: {port: 9000, service: health}
        startupProbe:
          grpc: {port: 9000, service: health}
