apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations: {upkeep.dev/owner: ServerManager/game-http, upkeep.dev/rendering: f47367afc0d494df3aa9109d5df75968}
  labels: {app.kubernetes.io/managed-by: upkeep}
  name: game-http
  namespace: default
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: v1
kind: Pod
metadata:
  annotations: {upkeep.dev/owner: ServerManager/game-http, upkeep.dev/rendering: f8e0dbd51d81fc7738c6b458090dfe95}
  labels: {app.kubernetes.io/managed-by: upkeep, server: game-http, upkeep.dev/app: servermanager-game-http, upkeep.dev/volume: game-http}
  name: game-http
  namespace: default
spec:
  affinity:
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - labelSelector:
          matchLabels: {upkeep.dev/volume: game-http}
        topologyKey: kubernetes.io/hostname
  automountServiceAccountToken: false
  containers:
  - image: game:1
    imagePullPolicy: Always
    livenessProbe:
      failureThreshold: 5
      httpGet:
        host: ''
        httpHeaders:
        - {name: Accept, value: text/plain}
        path: /
        port: 8080
        scheme: HTTPS
      initialDelaySeconds: 2
      periodSeconds: 3
      successThreshold: 1
      terminationGracePeriodSeconds: 6
      timeoutSeconds: 4
    name: server
    readinessProbe:
      failureThreshold: 5
      httpGet:
        host: ''
        httpHeaders:
        - {name: Accept, value: text/plain}
        path: /
        port: 8080
        scheme: HTTPS
      initialDelaySeconds: 2
      periodSeconds: 3
      successThreshold: 1
      timeoutSeconds: 4
    startupProbe:
      failureThreshold: 5
      httpGet:
        host: ''
        httpHeaders:
        - {name: Accept, value: text/plain}
        path: /
        port: 8080
        scheme: HTTPS
      initialDelaySeconds: 2
      periodSeconds: 3
      successThreshold: 1
      terminationGracePeriodSeconds: 6
      timeoutSeconds: 4
    stdin: true
    tty: true
    volumeMounts:
    - {mountPath: /data, name: volume}
    workingDir: /data
  enableServiceLinks: false
  securityContext: {fsGroup: 1000}
  volumes:
  - name: volume
    persistentVolumeClaim: {claimName: game-http}
