apiVersion: apps/v1
kind: Deployment
metadata:
  annotations: {upkeep.dev/owner: AppService/web-refused, upkeep.dev/rendering: af30162c21b475a554702bbd3c4d9b0b}
  labels: {app: web-refused, app.kubernetes.io/managed-by: upkeep}
  name: web-refused
  namespace: default
spec:
  replicas: 1
  selector:
    matchLabels: {app: web-refused}
  template:
    metadata:
      labels: {app: web-refused}
    spec:
      containers:
      - image: web:1
        imagePullPolicy: IfNotPresent
        name: web-refused
        readinessProbe:
          exec:
            command: [check]
          terminationGracePeriodSeconds: 8
