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
  annotations: {upkeep.dev/owner: ServerManager/game-minimal, upkeep.dev/rendering: 411afd4181cdbe4083c845c516c5c1f4}
  labels: {app.kubernetes.io/managed-by: upkeep, server: game-minimal, upkeep.dev/app: servermanager-game-minimal, upkeep.dev/volume: game-minimal}
  name: game-minimal
  namespace: default
spec:
  affinity:
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - labelSelector:
          matchLabels: {upkeep.dev/volume: game-minimal}
        topologyKey: kubernetes.io/hostname
  automountServiceAccountToken: false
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
