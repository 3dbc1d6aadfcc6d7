apiVersion: v1
kind: Service
metadata:
  annotations: {upkeep.dev/owner: Repo/repo-template, upkeep.dev/rendering: 36aa33dde19d6c1353c2dced6c124c88}
  labels: {app.kubernetes.io/instance: repo-template, app.kubernetes.io/managed-by: upkeep, app.kubernetes.io/name: chart-mirror,
    team: platform}
  name: repo-template-mirror
  namespace: default
spec:
  ports:
  - {name: http, port: 80, protocol: TCP, targetPort: 8080}
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/instance: repo-template, app.kubernetes.io/name: chart-mirror, upkeep.dev/app: repo-repo-template}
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
  annotations: {upkeep.dev/owner: Repo/repo-template, upkeep.dev/rendering: 78e8be1fd9a65a5a3cc357a962f24083}
  labels: {app.kubernetes.io/instance: repo-template, app.kubernetes.io/managed-by: upkeep, app.kubernetes.io/name: chart-mirror,
    team: platform}
  name: repo-template-mirror
  namespace: default
spec:
  minReadySeconds: 10
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/instance: repo-template, app.kubernetes.io/name: chart-mirror}
  strategy: {type: Recreate}
  template:
    metadata:
      labels: {app.kubernetes.io/instance: repo-template, app.kubernetes.io/name: chart-mirror, team: platform, upkeep.dev/app: repo-repo-template,
        upkeep.dev/only-writer: repo-template-mirror-pod}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchLabels: {upkeep.dev/only-writer: repo-template-mirror-pod}
            topologyKey: kubernetes.io/os
      automountServiceAccountToken: false
      containers:
      - args: [--address=0.0.0.0, --port=8080, --public-only, /charts]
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
      - args: [--every=0, --when-changed=/etc/mirror/trigger/index, --ready-file=/tmp/synced, 'https://charts.example.com',
          /charts]
        command: [upkeep, mirror, sync]
        image: localhost/upkeep:latest
        imagePullPolicy: IfNotPresent
        name: sync
        readinessProbe:
          exec:
            command: [test, -e, /tmp/synced]
          periodSeconds: 5
          timeoutSeconds: 5
        resources:
          limits: {cpu: '1'}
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
