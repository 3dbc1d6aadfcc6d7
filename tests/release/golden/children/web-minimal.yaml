apiVersion: apps/v1
kind: Deployment
metadata:
  annotations: {upkeep.dev/owner: AppService/web-minimal, upkeep.dev/rendering: c9f908b55097b34ca06075a39acfd6c1}
  labels: {app: web-minimal, app.kubernetes.io/managed-by: upkeep}
  name: web-minimal
  namespace: default
spec:
  replicas: 1
  selector:
    matchLabels: {app: web-minimal}
  template:
    metadata:
      labels: {app: web-minimal}
    spec:
      containers:
      - {image: 'web:1', imagePullPolicy: IfNotPresent, name: web-minimal}
