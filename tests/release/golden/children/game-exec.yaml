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
  annotations: {upkeep.dev/owner: ServerManager/game-exec, upkeep.dev/rendering: 23b0e2ef7ff44fbe8dde61abaaef404a}
  labels: {app.kubernetes.io/managed-by: upkeep, server: game-exec, upkeep.dev/volume: game-exec}
  name: game-exec
  namespace: default
spec:
  affinity:
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - labelSelector:
          matchLabels: {upkeep.dev/volume: game-exec}
        topologyKey: kubernetes.io/hostname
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
