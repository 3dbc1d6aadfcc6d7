apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations: {upkeep.dev/owner: ServerManager/game-off, upkeep.dev/rendering: 42b8291d163559f64ab6c5068d957a90}
  labels: {app.kubernetes.io/managed-by: upkeep}
  name: game-off
  namespace: default
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: v1
kind: Service
metadata:
  annotations: {upkeep.dev/owner: ServerManager/game-off, upkeep.dev/rendering: 491167e11e993b04dff81377f6df9b0b}
  labels: {app.kubernetes.io/managed-by: upkeep, server: game-off}
  name: game-off
  namespace: default
spec:
  ports:
  - {name: tcp-25565, port: 25565, protocol: TCP, targetPort: 25565}
  selector: {server: game-off, upkeep.dev/app: servermanager-game-off}
  type: NodePort
