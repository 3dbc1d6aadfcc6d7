apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations: {upkeep.dev/owner: ServerManager/game-grpc, upkeep.dev/rendering: f25873a4f71caa3da514e88474c52103}
  labels: {app.kubernetes.io/managed-by: upkeep}
  name: game-grpc
  namespace: default
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: v1
kind: Pod
metadata:
  annotations: {upkeep.dev/owner: ServerManager/game-grpc, upkeep.dev/rendering: 5fb16b1f78e2b2b63b7677b46a3b7dff}
  labels: {app.kubernetes.io/managed-by: upkeep, server: game-grpc, upkeep.dev/app: servermanager-game-grpc, upkeep.dev/volume: game-grpc}
  name: game-grpc
  namespace: default
spec:
  affinity:
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - labelSelector:
          matchLabels: {upkeep.dev/volume: game-grpc}
        topologyKey: kubernetes.io/hostname
  automountServiceAccountToken: false
  containers:
  - image: game:1
    imagePullPolicy: Always
    livenessProbe:
      grpc: {port: 9000, service: health}
    name: server
    readinessProbe:
      grpc: {port: 9000, service: health}
    startupProbe:
      grpc: {port: 9000, service: health}
    stdin: true
    tty: true
    volumeMounts:
    - {mountPath: /data, name: volume}
    workingDir: /data
  enableServiceLinks: false
  securityContext: {fsGroup: 1000}
  volumes:
  - name: volume
    persistentVolumeClaim: {claimName: game-grpc}
