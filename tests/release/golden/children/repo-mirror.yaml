apiVersion: v1
kind: Service
metadata:
  annotations: {upkeep.dev/owner: Repo/repo-mirror, upkeep.dev/rendering: 6285a0d3e76cf51b2e0c8ffcc7433e30}
  labels: {app.kubernetes.io/instance: repo-mirror, app.kubernetes.io/managed-by: upkeep, app.kubernetes.io/name: chart-mirror}
  name: repo-mirror-mirror
  namespace: default
spec:
  ports:
  - {name: http, port: 80, protocol: TCP, targetPort: 8080}
  selector: {app.kubernetes.io/instance: repo-mirror, app.kubernetes.io/name: chart-mirror}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations: {upkeep.dev/owner: Repo/repo-mirror, upkeep.dev/rendering: f565fb6b77bbdeb530463b23d614cafe}
  labels: {app.kubernetes.io/managed-by: upkeep, app.kubernetes.io/name: chart-mirror}
  name: repo-mirror-mirror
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
  annotations: {upkeep.dev/owner: Repo/repo-mirror, upkeep.dev/rendering: 65bdda133823a6d1fa50b1b613068345}
  labels: {app.kubernetes.io/instance: repo-mirror, app.kubernetes.io/managed-by: upkeep, app.kubernetes.io/name: chart-mirror}
  name: repo-mirror-mirror
  namespace: default
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations: {upkeep.dev/owner: Repo/repo-mirror, upkeep.dev/rendering: 3d153897fed005113c53dae7e46d5f68}
  labels: {app.kubernetes.io/instance: repo-mirror, app.kubernetes.io/managed-by: upkeep, app.kubernetes.io/name: chart-mirror}
  name: repo-mirror-mirror
  namespace: default
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/instance: repo-mirror, app.kubernetes.io/name: chart-mirror}
  strategy: {type: Recreate}
  template:
    metadata:
      labels: {app.kubernetes.io/instance: repo-mirror, app.kubernetes.io/name: chart-mirror}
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
        persistentVolumeClaim: {claimName: repo-mirror-mirror}
      - configMap: {name: repo-mirror-mirror}
        name: trigger
      - emptyDir: {}
        name: scratch
