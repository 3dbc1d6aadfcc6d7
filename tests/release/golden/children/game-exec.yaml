apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations: {upkeep.dev/owner: ServerManager/game-exec, upkeep.dev/rendering: aba6393ccfd75c95af65274437d30ad3}
  labels: {app.kubernetes.io/managed-by: upkeep}
  name: game-exec
  namespace: default
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: v1
kind: Pod
metadata:
  annotations: {upkeep.dev/owner: ServerManager/game-exec, upkeep.dev/rendering: 02755ae2c2aac671f896a6487134e55f}
  labels: {app.kubernetes.io/managed-by: upkeep, server: game-exec, upkeep.dev/app: servermanager-game-exec, upkeep.dev/volume: game-exec}
  name: game-exec
  namespace: default
spec:
  affinity:
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - labelSelector:
          matchLabels: {upkeep.dev/volume: game-exec}
        topologyKey: kubernetes.io/hostname
  automountServiceAccountToken: false
  containers:
  - image: game:1
    imagePullPolicy: Always
    livenessProbe:
      exec:
        command: [check]
    name: server
    readinessProbe:
      exec:
        command: [check]
    startupProbe:
      exec:
        command: [check]
    stdin: true
    tty: true
    volumeMounts:
    - {mountPath: /data, name: volume}
    workingDir: /data
  enableServiceLinks: false
  securityContext: {fsGroup: 1000}
  volumes:
  - name: volume
    persistentVolumeClaim: {claimName: game-exec}
