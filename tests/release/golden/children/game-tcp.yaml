apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations: {upkeep.dev/owner: ServerManager/game-tcp, upkeep.dev/rendering: e9b3b2ab2eb9f533974dd8e3c721b08e}
  labels: {app.kubernetes.io/managed-by: upkeep}
  name: game-tcp
  namespace: default
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: v1
kind: Pod
metadata:
  annotations: {upkeep.dev/owner: ServerManager/game-tcp, upkeep.dev/rendering: ef3f8b703cf8737f208813e2e90d207c}
  labels: {app.kubernetes.io/managed-by: upkeep, server: game-tcp, upkeep.dev/app: servermanager-game-tcp, upkeep.dev/volume: game-tcp}
  name: game-tcp
  namespace: default
spec:
  affinity:
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - labelSelector:
          matchLabels: {upkeep.dev/volume: game-tcp}
        topologyKey: kubernetes.io/hostname
  automountServiceAccountToken: false
  containers:
  - image: game:1
    imagePullPolicy: Always
    livenessProbe:
      tcpSocket: {host: '', port: 8080}
    name: server
    readinessProbe:
      tcpSocket: {host: '', port: 8080}
    startupProbe:
      tcpSocket: {host: '', port: 8080}
    stdin: true
    tty: true
    volumeMounts:
    - {mountPath: /data, name: volume}
    workingDir: /data
  enableServiceLinks: false
  securityContext: {fsGroup: 1000}
  volumes:
  - name: volume
    persistentVolumeClaim: {claimName: game-tcp}
