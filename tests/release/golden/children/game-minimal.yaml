apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations: {upkeep.dev/owner: ServerManager/game-minimal, upkeep.dev/rendering: 1ae54b0577112525cb448a4a30e3955a}
  labels: {app.kubernetes.io/managed-by: upkeep}
  name: game-minimal
  namespace: default
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: v1
kind: Pod
metadata:
  annotations: {upkeep.dev/owner: ServerManager/game-minimal, upkeep.dev/rendering: c3e578aad45281dc4b16f2b9a5968eb5}
  labels: {app.kubernetes.io/managed-by: upkeep, server: game-minimal, upkeep.dev/volume: game-minimal}
  name: game-minimal
  namespace: default
spec:
  affinity:
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - labelSelector:
          matchLabels: {upkeep.dev/volume: game-minimal}
        topologyKey: kubernetes.io/hostname
  containers:
  - image: game:1
    imagePullPolicy: Always
    name: server
    stdin: true
    tty: true
    volumeMounts:
    - {mountPath: /data, name: volume}
    workingDir: /data
  enableServiceLinks: false
  securityContext: {fsGroup: 1000}
  volumes:
  - name: volume
    persistentVolumeClaim: {claimName: game-minimal}
