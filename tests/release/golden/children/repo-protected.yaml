apiVersion: v1
kind: Service
metadata:
  annotations: {upkeep.dev/owner: Repo/repo-protected, upkeep.dev/rendering: e06b2f00b65da68d9352c53cdd7f6f12}
  labels: {app.kubernetes.io/instance: repo-protected, app.kubernetes.io/managed-by: upkeep, app.kubernetes.io/name: chart-mirror}
  name: repo-protected-mirror
  namespace: full
spec:
  ports:
  - {name: https, port: 443, protocol: TCP, targetPort: 8080}
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/instance: repo-protected, app.kubernetes.io/name: chart-mirror, upkeep.dev/app: repo-repo-protected}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations: {upkeep.dev/owner: Repo/repo-protected, upkeep.dev/rendering: aef99c363b9bc18ca0f6d27ebd8cc290}
  labels: {app.kubernetes.io/managed-by: upkeep, app.kubernetes.io/name: chart-mirror}
  name: repo-protected-mirror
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
  annotations: {upkeep.dev/owner: Repo/repo-protected, upkeep.dev/rendering: bc989fb902b2ac333137f44e9851a518}
  labels: {app.kubernetes.io/instance: repo-protected, app.kubernetes.io/managed-by: upkeep, app.kubernetes.io/name: chart-mirror}
  name: repo-protected-mirror
  namespace: full
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations: {upkeep.dev/owner: Repo/repo-protected, upkeep.dev/rendering: 53b179c595889481e16b5ec0bbd1ebc3}
  labels: {app.kubernetes.io/instance: repo-protected, app.kubernetes.io/managed-by: upkeep, app.kubernetes.io/name: chart-mirror}
  name: repo-protected-mirror
  namespace: full
spec:
  minReadySeconds: 10
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/instance: repo-protected, app.kubernetes.io/name: chart-mirror}
  strategy: {type: Recreate}
  template:
    metadata:
      labels: {app.kubernetes.io/instance: repo-protected, app.kubernetes.io/name: chart-mirror, upkeep.dev/app: repo-repo-protected,
        upkeep.dev/only-writer: repo-protected-mirror-pod}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchLabels: {upkeep.dev/only-writer: repo-protected-mirror-pod}
            topologyKey: kubernetes.io/os
      automountServiceAccountToken: false
      containers:
      - args: [--address=0.0.0.0, --port=8080, --tls-cert-file=/etc/mirror/tls/tls.crt, --tls-key-file=/etc/mirror/tls/tls.key,
          --login-dir=/etc/mirror/login, /charts]
        command: [upkeep, mirror, serve]
        image: localhost/upkeep:latest
        imagePullPolicy: IfNotPresent
        livenessProbe:
          failureThreshold: 6
          httpGet: {path: /healthz, port: 8080, scheme: HTTPS}
        name: serve
        ports:
        - {containerPort: 8080, protocol: TCP}
        readinessProbe:
          httpGet: {path: /readyz, port: 8080, scheme: HTTPS}
          periodSeconds: 5
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop: [ALL]
          readOnlyRootFilesystem: true
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - {mountPath: /charts, name: charts, readOnly: true}
        - {mountPath: /etc/mirror/tls, name: mirror-tls}
        - {mountPath: /etc/mirror/login, name: mirror-login}
      - args: [--every=0, --when-changed=/etc/mirror/trigger/index, --ready-file=/tmp/synced, --pass-credentials, --skip-truncation-check,
          --credentials-dir=/etc/mirror/credentials, 'https://charts.example.com', /charts]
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
        persistentVolumeClaim: {claimName: repo-protected-mirror}
      - name: mirror-tls
        secret: {secretName: mirror-tls}
      - name: mirror-login
        secret: {secretName: mirror-login}
      - configMap: {name: repo-protected-mirror}
        name: trigger
      - emptyDir: {}
        name: scratch
      - name: credentials
        secret: {secretName: login}
