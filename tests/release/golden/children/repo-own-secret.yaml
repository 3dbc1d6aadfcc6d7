apiVersion: v1
kind: Service
metadata:
  annotations: {upkeep.dev/owner: Repo/repo-own-secret, upkeep.dev/rendering: 718a3ff71aafcf460a2bb9bc970ebb0d}
  labels: {app.kubernetes.io/instance: repo-own-secret, app.kubernetes.io/managed-by: upkeep, app.kubernetes.io/name: chart-mirror}
  name: repo-own-secret-mirror
  namespace: full
spec:
  ports:
  - {name: http, port: 80, protocol: TCP, targetPort: 8080}
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/instance: repo-own-secret, app.kubernetes.io/name: chart-mirror, upkeep.dev/app: repo-repo-own-secret}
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
apiVersion: v1
data: {username: bWlycm9y}
kind: Secret
metadata:
  annotations: {upkeep.dev/owner: Repo/repo-own-secret, upkeep.dev/rendering: dc113bff49c3be7d9863bf92aea6beb7}
  labels: {app.kubernetes.io/instance: repo-own-secret, app.kubernetes.io/managed-by: upkeep, app.kubernetes.io/name: chart-mirror}
  name: repo-own-secret-mirror-login
  namespace: full
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations: {upkeep.dev/owner: Repo/repo-own-secret, upkeep.dev/rendering: 263eb3f397564e2aab66c0495fe3884a}
  labels: {app.kubernetes.io/instance: repo-own-secret, app.kubernetes.io/managed-by: upkeep, app.kubernetes.io/name: chart-mirror}
  name: repo-own-secret-mirror
  namespace: full
spec:
  minReadySeconds: 10
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/instance: repo-own-secret, app.kubernetes.io/name: chart-mirror}
  strategy: {type: Recreate}
  template:
    metadata:
      labels: {app.kubernetes.io/instance: repo-own-secret, app.kubernetes.io/name: chart-mirror, upkeep.dev/app: repo-repo-own-secret,
        upkeep.dev/only-writer: repo-own-secret-mirror-pod}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchLabels: {upkeep.dev/only-writer: repo-own-secret-mirror-pod}
            topologyKey: kubernetes.io/os
      automountServiceAccountToken: false
      containers:
      - args: [--address=0.0.0.0, --port=8080, --login-dir=/etc/mirror/login, /charts]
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
          httpGet: {path: /readyz, port: 8080}
          periodSeconds: 5
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop: [ALL]
          readOnlyRootFilesystem: true
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - {mountPath: /charts, name: charts, readOnly: true}
        - {mountPath: /etc/mirror/login, name: mirror-login}
      - args: [--every=0, --when-changed=/etc/mirror/trigger/index, --ready-file=/tmp/synced, --credentials-dir=/etc/mirror/credentials,
          'oci://registry.example.com/charts', /charts]
        command: [upkeep, mirror, sync]
        image: localhost/upkeep:latest
        imagePullPolicy: IfNotPresent
        name: sync
        readinessProbe:
          exec:
            command: [test, -e, /tmp/synced]
          periodSeconds: 5
          timeoutSeconds: 5
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop: [ALL]
          readOnlyRootFilesystem: true
        terminationMessagePolicy: FallbackToLogsOnError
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
      - name: mirror-login
        secret: {secretName: repo-own-secret-mirror-login}
      - configMap: {name: repo-own-secret-mirror}
        name: trigger
      - emptyDir: {}
        name: scratch
      - name: credentials
        secret: {secretName: login}
