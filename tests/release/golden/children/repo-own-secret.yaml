apiVersion: v1
kind: Service
metadata:
  annotations: {upkeep.dev/owner: Repo/repo-own-secret, upkeep.dev/rendering: 765db8e9b5a77b2a33933748e12b29a4}
  labels: {app.kubernetes.io/instance: repo-own-secret, app.kubernetes.io/managed-by: upkeep, app.kubernetes.io/name: chart-mirror}
  name: repo-own-secret-mirror
  namespace: full
spec:
  ports:
  - {name: http, port: 80, protocol: TCP, targetPort: 8080}
  selector: {app.kubernetes.io/instance: repo-own-secret, app.kubernetes.io/name: chart-mirror}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations: {upkeep.dev/owner: Repo/repo-own-secret, upkeep.dev/rendering: 5623c120246a79189dfac0fa0bd5e149}
  labels: {app.kubernetes.io/managed-by: upkeep, app.kubernetes.io/name: chart-mirror}
  name: repo-own-secret-mirror
  namespace: full
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 10Gi}
---
apiVersion: v1
data: {index: unknown}
kind: ConfigMap
metadata:
  annotations: {upkeep.dev/owner: Repo/repo-own-secret, upkeep.dev/rendering: 594723a38f5257a23c7bed9b43e04579}
  labels: {app.kubernetes.io/instance: repo-own-secret, app.kubernetes.io/managed-by: upkeep, app.kubernetes.io/name: chart-mirror}
  name: repo-own-secret-mirror
  namespace: full
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations: {upkeep.dev/owner: Repo/repo-own-secret, upkeep.dev/rendering: 860650aa11cee8f8cdc7f1552cf9126c}
  labels: {app.kubernetes.io/instance: repo-own-secret, app.kubernetes.io/managed-by: upkeep, app.kubernetes.io/name: chart-mirror}
  name: repo-own-secret-mirror
  namespace: full
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/instance: repo-own-secret, app.kubernetes.io/name: chart-mirror}
  strategy: {type: Recreate}
  template:
    metadata:
      labels: {app.kubernetes.io/instance: repo-own-secret, app.kubernetes.io/name: chart-mirror}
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
      - args: [--every=0, --when-changed=/etc/mirror/trigger/index, --credentials-dir=/etc/mirror/credentials, 'oci://registry.example.com/charts',
          /charts]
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
        - {mountPath: /etc/mirror/credentials, name: credentials}
      enableServiceLinks: false
      securityContext:
        fsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: {type: RuntimeDefault}
      volumes:
      - name: charts
        persistentVolumeClaim: {claimName: repo-own-secret-mirror}
      - configMap: {name: repo-own-secret-mirror}
        name: trigger
      - emptyDir: {}
        name: scratch
      - name: credentials
        secret: {secretName: login}
