apiVersion: v1
kind: Service
metadata:
  annotations: {upkeep.dev/owner: Repo/repo-template, upkeep.dev/rendering: 9e06cf1850fafcc3a560520ee95ff61d}
  labels: {app.kubernetes.io/instance: repo-template, app.kubernetes.io/managed-by: upkeep, app.kubernetes.io/name: chart-mirror,
    team: platform}
  name: repo-template-mirror
  namespace: default
spec:
  ports:
  - {name: http, port: 80, protocol: TCP, targetPort: 8080}
  selector: {app.kubernetes.io/instance: repo-template, app.kubernetes.io/name: chart-mirror}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations: {upkeep.dev/owner: Repo/repo-template, upkeep.dev/rendering: 879d11de84b4db24760ecaf4255aa7d3}
  labels: {app.kubernetes.io/managed-by: upkeep, app.kubernetes.io/name: chart-mirror, team: platform}
  name: repo-template-mirror
  namespace: default
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 10Gi}
---
apiVersion: v1
data: {index: unknown}
kind: ConfigMap
metadata:
  annotations: {upkeep.dev/owner: Repo/repo-template, upkeep.dev/rendering: 946cfa1112989c0c2f6522e49b62f8aa}
  labels: {app.kubernetes.io/instance: repo-template, app.kubernetes.io/managed-by: upkeep, app.kubernetes.io/name: chart-mirror,
    team: platform}
  name: repo-template-mirror
  namespace: default
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations: {upkeep.dev/owner: Repo/repo-template, upkeep.dev/rendering: 19a00da5c98b0e4c2c826d842f08a951}
  labels: {app.kubernetes.io/instance: repo-template, app.kubernetes.io/managed-by: upkeep, app.kubernetes.io/name: chart-mirror,
    team: platform}
  name: repo-template-mirror
  namespace: default
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/instance: repo-template, app.kubernetes.io/name: chart-mirror}
  strategy: {type: Recreate}
  template:
    metadata:
      labels: {app.kubernetes.io/instance: repo-template, app.kubernetes.io/name: chart-mirror, team: platform}
    spec:
      automountServiceAccountToken: false
      containers:
      - args: [--address=0.0.0.0, --port=8080, /charts]
        command: [upkeep, mirror, serve]
        image: localhost/upkeep:latest
        imagePullPolicy: IfNotPresent
        livenessProbe:
          failureThreshold: 6
          httpGet: {path: /healthz, port: 8080}
        name: serve
        ports:
        - {containerPort: 8080, protocol: TCP}
        readinessProbe:
          httpGet: {path: /index.yaml, port: 8080}
          periodSeconds: 5
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop: [ALL]
          readOnlyRootFilesystem: true
        volumeMounts:
        - {mountPath: /charts, name: charts, readOnly: true}
      - args: [--every=0, --when-changed=/etc/mirror/trigger/index, 'https://charts.example.com', /charts]
        command: [upkeep, mirror, sync]
        image: localhost/upkeep:latest
        imagePullPolicy: IfNotPresent
        name: sync
        resources:
          limits: {cpu: '1'}
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop: [ALL]
          readOnlyRootFilesystem: true
        volumeMounts:
        - {mountPath: /charts, name: charts}
        - {mountPath: /etc/mirror/trigger, name: trigger}
        - {mountPath: /tmp, name: scratch}
      enableServiceLinks: false
      securityContext:
        fsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: {type: RuntimeDefault}
      volumes:
      - name: charts
        persistentVolumeClaim: {claimName: repo-template-mirror}
      - configMap: {name: repo-template-mirror}
        name: trigger
      - emptyDir: {}
        name: scratch
