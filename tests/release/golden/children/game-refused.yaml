apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations: {upkeep.dev/owner: ServerManager/game-refused, upkeep.dev/rendering: 588b228c7357f98f1c95442063c4a75a}
  labels: {app.kubernetes.io/managed-by: upkeep}
  name: game-refused
  namespace: default
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: v1
kind: Pod
metadata:
  annotations: {upkeep.dev/owner: ServerManager/game-refused, upkeep.dev/rendering: 8cd4e806b0d9cecc533eb6cd991ba885}
  labels: {app.kubernetes.io/managed-by: upkeep, server: game-refused, upkeep.dev/app: servermanager-game-refused, upkeep.dev/volume: game-refused}
  name: game-refused
  namespace: default
spec:
  affinity:
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - labelSelector:
          matchLabels: {upkeep.dev/volume: game-refused}
        topologyKey: kubernetes.io/hostname
  automountServiceAccountToken: false
  containers:
  - image: game:1
    imagePullPolicy: Always
    name: server
    readinessProbe:
      exec:
        command: [check]
      terminationGracePeriodSeconds: 8
    stdin: true
    tty: true
    volumeMounts:
    - {mountPath: /data, name: volume}
    workingDir: /data
  enableServiceLinks: false
  securityContext: {fsGroup: 1000}
  volumes:
  - name: volume
    persistentVolumeClaim: {claimName: game-refused}
