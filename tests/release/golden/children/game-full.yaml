apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations: {upkeep.dev/owner: ServerManager/game-full, upkeep.dev/rendering: 067077aa1be3cba785829005dd60d971}
  labels: {app.kubernetes.io/managed-by: upkeep}
  name: game-full
  namespace: full
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 2Gi}
  storageClassName: standard
---
apiVersion: v1
kind: Service
metadata:
  annotations: {upkeep.dev/owner: ServerManager/game-full, upkeep.dev/rendering: e05a41c7b04cb9c7a2cf9757bf9276f4}
  labels: {app.kubernetes.io/managed-by: upkeep, server: game-full}
  name: game-full
  namespace: full
spec:
  ports:
  - {name: udp-19132, port: 19132, protocol: UDP, targetPort: 19132}
  - {name: tcp-19132, port: 19132, protocol: TCP, targetPort: 19132}
  - {name: tcp-25565, port: 25565, protocol: TCP, targetPort: 25565}
  selector: {server: game-full}
  type: NodePort
---
apiVersion: v1
kind: Pod
metadata:
  annotations: {upkeep.dev/owner: ServerManager/game-full, upkeep.dev/rendering: bf29b9c358363b070994dfe2e4796462}
  labels: {app.kubernetes.io/managed-by: upkeep, server: game-full, upkeep.dev/volume: game-full}
  name: game-full
  namespace: full
spec:
  affinity:
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - labelSelector:
          matchLabels: {upkeep.dev/volume: game-full}
        topologyKey: kubernetes.io/hostname
  containers:
  - args: [--world, one]
    command: [start]
    env:
    - {name: MODE, value: last}
    - name: COLOUR
      valueFrom:
        configMapKeyRef: {key: colour, name: options, optional: true}
    - name: PASSWORD
      valueFrom:
        secretKeyRef: {key: password, name: login, optional: false}
    - name: POD
      valueFrom:
        fieldRef: {apiVersion: v1, fieldPath: metadata.name}
    - name: MEMORY
      valueFrom:
        resourceFieldRef: {containerName: server, divisor: 1Mi, resource: limits.memory}
    image: game:1
    imagePullPolicy: IfNotPresent
    name: server
    ports:
    - {containerPort: 19132, protocol: UDP}
    - {containerPort: 19132, protocol: TCP}
    - {containerPort: 25565, protocol: TCP}
    resources:
      limits: {cpu: '1', memory: 128Mi}
      requests: {cpu: 100m, memory: 64Mi}
    stdin: true
    tty: true
    volumeMounts:
    - {mountPath: /world, name: volume}
    workingDir: /world
  enableServiceLinks: false
  securityContext: {fsGroup: 845, runAsGroup: 845, runAsUser: 845}
  terminationGracePeriodSeconds: 120
  volumes:
  - name: volume
    persistentVolumeClaim: {claimName: game-full}
---
apiVersion: v1
kind: Service
metadata:
  annotations: {upkeep.dev/owner: ServerManager/game-full, upkeep.dev/rendering: d8338a9c1b9eec0051f56117ce39443d}
  labels: {app.kubernetes.io/managed-by: upkeep, upkeep.dev/browser: game-full}
  name: game-full-browser
  namespace: full
spec:
  ports:
  - {name: http, port: 80, protocol: TCP, targetPort: 8080}
  selector: {upkeep.dev/browser: game-full}
  type: ClusterIP
---
apiVersion: v1
kind: Pod
metadata:
  annotations: {upkeep.dev/owner: ServerManager/game-full, upkeep.dev/rendering: 55db07a4b49fd0350a17f1754fb60737}
  labels: {app.kubernetes.io/managed-by: upkeep, upkeep.dev/browser: game-full, upkeep.dev/volume: game-full}
  name: game-full-browser
  namespace: full
spec:
  affinity:
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - labelSelector:
          matchLabels: {upkeep.dev/volume: game-full}
        topologyKey: kubernetes.io/hostname
  automountServiceAccountToken: false
  containers:
  - command:
    - sh
    - -c
    - |
      set -eu
      rm -f "$FB_DATABASE"
      filebrowser config init --auth.method=json --root=/srv >/dev/null
      filebrowser users add --perm.admin=false --perm.execute=false --perm.share=false --lockPassword \
        -- admin "$PASSWORD" >/dev/null
      unset PASSWORD
      exec filebrowser --address= --port=8080 --root=/srv --disableExec
    env:
    - {name: FB_DATABASE, value: /database/filebrowser.db}
    - name: PASSWORD
      valueFrom:
        secretKeyRef: {key: password, name: login}
    image: files:1
    name: browser
    ports:
    - {containerPort: 8080, protocol: TCP}
    readinessProbe:
      httpGet: {path: /health, port: 8080}
      periodSeconds: 5
    resources:
      requests: {cpu: 10m, memory: 32Mi}
    securityContext:
      allowPrivilegeEscalation: false
      capabilities:
        drop: [ALL]
      readOnlyRootFilesystem: true
      runAsNonRoot: true
      seccompProfile: {type: RuntimeDefault}
    terminationMessagePolicy: FallbackToLogsOnError
    volumeMounts:
    - {mountPath: /srv, name: volume}
    - {mountPath: /database, name: database}
  enableServiceLinks: false
  securityContext: {fsGroup: 845, runAsGroup: 845, runAsUser: 845}
  volumes:
  - name: volume
    persistentVolumeClaim: {claimName: game-full}
  - emptyDir: {}
    name: database
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  annotations: {example.com/timeout: '30', upkeep.dev/owner: ServerManager/game-full, upkeep.dev/rendering: 141773197177edee396b57eda3876695}
  labels: {app.kubernetes.io/managed-by: upkeep, upkeep.dev/browser: game-full}
  name: game-full-browser
  namespace: full
spec:
  ingressClassName: traefik
  rules:
  - host: files.example.com
    http:
      paths:
      - backend:
          service:
            name: game-full-browser
            port: {number: 80}
        path: /
        pathType: Prefix
  tls:
  - hosts: [files.example.com]
    secretName: files-tls
