apiVersion: apps/v1
kind: Deployment
metadata:
  annotations: {upkeep.dev/owner: AppService/web-grpc, upkeep.dev/rendering: da25ef311c2c2323779ea4437ac10f22}
  labels: {app: web-grpc, app.kubernetes.io/managed-by: upkeep}
  name: web-grpc
  namespace: default
spec:
  minReadySeconds: 10
  replicas: 0
  selector:
    matchLabels: {app: web-grpc}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
    type: RollingUpdate
  template:
    metadata:
      labels: {app: web-grpc, upkeep.dev/app: appservice-web-grpc}
    spec:
      automountServiceAccountToken: false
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
