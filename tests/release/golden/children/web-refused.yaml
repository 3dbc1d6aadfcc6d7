apiVersion: apps/v1
kind: Deployment
metadata:
  annotations: {upkeep.dev/owner: AppService/web-refused, upkeep.dev/rendering: d4fd0ea51fbef450f2b71f72af5a0cf7}
  labels: {app: web-refused, app.kubernetes.io/managed-by: upkeep}
  name: web-refused
  namespace: default
spec:
  minReadySeconds: 10
  replicas: 1
  selector:
    matchLabels: {app: web-refused}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
    type: RollingUpdate
  template:
    metadata:
      labels: {app: web-refused, upkeep.dev/app: appservice-web-refused}
    spec:
      automountServiceAccountToken: false
      containers:
      - image: web:1
        imagePullPolicy: IfNotPresent
        name: web-refused
        readinessProbe:
          exec:
            command: [check]
          terminationGracePeriodSeconds: 8
