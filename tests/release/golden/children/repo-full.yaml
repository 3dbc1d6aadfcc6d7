apiVersion: v1
kind: Service
metadata:
  annotations: {upkeep.dev/owner: Repo/repo-full, upkeep.dev/rendering: 191395eebb7158a90144bfcde7d32db9}
  labels: {app.kubernetes.io/instance: repo-full, app.kubernetes.io/managed-by: upkeep, app.kubernetes.io/name: chart-mirror}
  name: repo-full-mirror
  namespace: full
spec:
  ports:
  - {name: http, port: 80, protocol: TCP, targetPort: 8080}
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/instance: repo-full, app.kubernetes.io/name: chart-mirror, upkeep.dev/app: repo-repo-full}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations: {upkeep.dev/owner: Repo/repo-full, upkeep.dev/rendering: 80efb321f441c4b9df43f7331e56fff7}
  labels: {app.kubernetes.io/managed-by: upkeep, app.kubernetes.io/name: chart-mirror}
  name: repo-full-mirror
  namespace: full
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 2Gi}
  storageClassName: standard
---
apiVersion: v1
data: {index: unknown}
kind: ConfigMap
metadata:
  annotations: {upkeep.dev/owner: Repo/repo-full, upkeep.dev/rendering: f6f2d16b133da73e932a16316a5d692f}
  labels: {app.kubernetes.io/instance: repo-full, app.kubernetes.io/managed-by: upkeep, app.kubernetes.io/name: chart-mirror}
  name: repo-full-mirror
  namespace: full
---
apiVersion: v1
data: {password: b25seS1hbi1leGFtcGxl, proxy: aHR0cDovL3Byb3h5LmV4YW1wbGUuY29tOjMxMjg=, username: cmVhZGVy}
kind: Secret
metadata:
  annotations: {upkeep.dev/owner: Repo/repo-full, upkeep.dev/rendering: f04f4ce41b5b67a27a2702e0b85bc8c6}
  labels: {app.kubernetes.io/instance: repo-full, app.kubernetes.io/managed-by: upkeep, app.kubernetes.io/name: chart-mirror}
  name: repo-full-mirror
  namespace: full
---
apiVersion: v1
data: {username: bWlycm9y}
kind: Secret
metadata:
  annotations: {upkeep.dev/owner: Repo/repo-full, upkeep.dev/rendering: 97eaf575e68a56d4ae120bd8e2fb0919}
  labels: {app.kubernetes.io/instance: repo-full, app.kubernetes.io/managed-by: upkeep, app.kubernetes.io/name: chart-mirror}
  name: repo-full-mirror-login
  namespace: full
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations: {upkeep.dev/owner: Repo/repo-full, upkeep.dev/rendering: 2d4c2da63b4ccf4e7fc2b0745105c718}
  labels: {app.kubernetes.io/instance: repo-full, app.kubernetes.io/managed-by: upkeep, app.kubernetes.io/name: chart-mirror}
  name: repo-full-mirror
  namespace: full
spec:
  minReadySeconds: 10
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/instance: repo-full, app.kubernetes.io/name: chart-mirror}
  strategy: {type: Recreate}
  template:
    metadata:
      annotations: {upkeep.dev/proxy: ad931d05ea623255}
      labels: {app.kubernetes.io/instance: repo-full, app.kubernetes.io/name: chart-mirror, upkeep.dev/app: repo-repo-full,
        upkeep.dev/only-writer: repo-full-mirror-pod}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchLabels: {upkeep.dev/only-writer: repo-full-mirror-pod}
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
        resources:
          limits: {cpu: '1', memory: 128Mi}
          requests: {cpu: 100m, memory: 64Mi}
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop: [ALL]
          readOnlyRootFilesystem: true
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - {mountPath: /charts, name: charts, readOnly: true}
        - {mountPath: /etc/mirror/login, name: mirror-login}
      - args: [--every=3600, --when-changed=/etc/mirror/trigger/index, --ready-file=/tmp/synced, --include=a*, --include=b*,
          --exclude=*-old, --versions=>=1.0 <2, --latest=3, --confirm=0123456789ab, --no-prereleases, --prune, --plain-http,
          --insecure-skip-tls-verify, --credentials-dir=/etc/mirror/credentials, 'https://charts.example.com', /charts]
        command: [upkeep, mirror, sync]
        env:
        - name: UPKEEP_PROXY
          valueFrom:
            secretKeyRef: {key: proxy, name: repo-full-mirror}
        image: localhost/upkeep:latest
        imagePullPolicy: IfNotPresent
        name: sync
        readinessProbe:
          exec:
            command: [test, -e, /tmp/synced]
          periodSeconds: 5
          timeoutSeconds: 5
        resources:
          limits: {cpu: '1', memory: 128Mi}
          requests: {cpu: 100m, memory: 64Mi}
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
        persistentVolumeClaim: {claimName: repo-full-mirror}
      - name: mirror-login
        secret: {secretName: repo-full-mirror-login}
      - configMap: {name: repo-full-mirror}
        name: trigger
      - emptyDir: {}
        name: scratch
      - name: credentials
        secret: {secretName: repo-full-mirror}
