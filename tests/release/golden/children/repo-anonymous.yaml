apiVersion: v1
kind: Service
metadata:
  annotations: {upkeep.dev/owner: Repo/repo-anonymous, upkeep.dev/rendering: 98d224ccf32c2c86d8096d51d96e1f37}
  labels: {app.kubernetes.io/instance: repo-anonymous, app.kubernetes.io/managed-by: upkeep, app.kubernetes.io/name: chart-mirror}
  name: repo-anonymous-mirror
  namespace: full
spec:
  ports:
  - {name: http, port: 80, protocol: TCP, targetPort: 8080}
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/instance: repo-anonymous, app.kubernetes.io/name: chart-mirror, upkeep.dev/app: repo-repo-anonymous}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations: {upkeep.dev/owner: Repo/repo-anonymous, upkeep.dev/rendering: 11c680b5599f67fb3606b0eb510b5f05}
  labels: {app.kubernetes.io/managed-by: upkeep, app.kubernetes.io/name: chart-mirror}
  name: repo-anonymous-mirror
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
  annotations: {upkeep.dev/owner: Repo/repo-anonymous, upkeep.dev/rendering: e93ec11e86bdb704756e544ba8cbdfd3}
  labels: {app.kubernetes.io/instance: repo-anonymous, app.kubernetes.io/managed-by: upkeep, app.kubernetes.io/name: chart-mirror}
  name: repo-anonymous-mirror
  namespace: full
---
apiVersion: v1
data: {query: c2lnPW9ubHktYW4tZXhhbXBsZQ==}
kind: Secret
metadata:
  annotations: {upkeep.dev/owner: Repo/repo-anonymous, upkeep.dev/rendering: ee10c9262c036bcffb59649f9160f69b}
  labels: {app.kubernetes.io/instance: repo-anonymous, app.kubernetes.io/managed-by: upkeep, app.kubernetes.io/name: chart-mirror}
  name: repo-anonymous-mirror
  namespace: full
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations: {upkeep.dev/owner: Repo/repo-anonymous, upkeep.dev/rendering: 0a0601b745d811e82ec4d0765d66d124}
  labels: {app.kubernetes.io/instance: repo-anonymous, app.kubernetes.io/managed-by: upkeep, app.kubernetes.io/name: chart-mirror}
  name: repo-anonymous-mirror
  namespace: full
spec:
  minReadySeconds: 10
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/instance: repo-anonymous, app.kubernetes.io/name: chart-mirror}
  strategy: {type: Recreate}
  template:
    metadata:
      annotations: {upkeep.dev/query: b80d63f44216bd35}
      labels: {app.kubernetes.io/instance: repo-anonymous, app.kubernetes.io/name: chart-mirror, upkeep.dev/app: repo-repo-anonymous,
        upkeep.dev/only-writer: repo-anonymous-mirror-pod}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchLabels: {upkeep.dev/only-writer: repo-anonymous-mirror-pod}
            topologyKey: kubernetes.io/os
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
      - args: [--every=0, --when-changed=/etc/mirror/trigger/index, --ready-file=/tmp/synced, --credentials-dir=/etc/mirror/credentials,
          'https://charts.example.com/charts', /charts]
        command: [upkeep, mirror, sync]
        env:
        - name: UPKEEP_QUERY
          valueFrom:
            secretKeyRef: {key: query, name: repo-anonymous-mirror}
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
        persistentVolumeClaim: {claimName: repo-anonymous-mirror}
      - configMap: {name: repo-anonymous-mirror}
        name: trigger
      - emptyDir: {}
        name: scratch
      - name: credentials
        secret: {secretName: repo-anonymous-mirror}
