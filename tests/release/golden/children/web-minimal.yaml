apiVersion: apps/v1
kind: Deployment
metadata:
  annotations: {upkeep.dev/owner: AppService/web-minimal, upkeep.dev/rendering: a60904364d79147faf83952c2089acf5}
  labels: {app: web-minimal, app.kubernetes.io/managed-by: upkeep}
  name: web-minimal
  namespace: default
spec:
  minReadySeconds: 10
  replicas: 1
  selector:
    matchLabels: {app: web-minimal}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
    type: RollingUpdate
  template:
    metadata:
      labels: {app: web-minimal, upkeep.dev/app: appservice-web-minimal}
    spec:
      automountServiceAccountToken: false
      containers:
      - {image: 'web:1', imagePullPolicy: IfNotPresent, name: web-minimal}
