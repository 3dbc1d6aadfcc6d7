apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations: {upkeep.dev/owner: ServerManager/game-template, upkeep.dev/rendering: b8c1708ddf097ec5056a766acd72c78c}
  labels: {app.kubernetes.io/managed-by: upkeep, team: play}
  name: game-template
  namespace: default
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: v1
kind: Pod
metadata:
  annotations: {upkeep.dev/owner: ServerManager/game-template, upkeep.dev/rendering: 584bfc24951596faae3d166f403be0c5}
  labels: {app.kubernetes.io/managed-by: upkeep, server: game-template, team: play, upkeep.dev/volume: game-template}
  name: game-template
  namespace: default
spec:
  affinity:
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - labelSelector:
          matchLabels: {upkeep.dev/volume: game-template}
        topologyKey: kubernetes.io/hostname
  containers:
  - image: game:1
    imagePullPolicy: Always
    name: server
    securityContext:
      allowPrivilegeEscalation: false
      capabilities:
        drop: [ALL]
    stdin: true
    tty: true
    volumeMounts:
    - {mountPath: /data, name: volume}
    workingDir: /data
  enableServiceLinks: false
  nodeSelector: {example.com/pool: games}
  securityContext:
    fsGroup: 845
    runAsGroup: 845
    runAsNonRoot: true
    runAsUser: 845
    seccompProfile: {type: RuntimeDefault}
  volumes:
  - name: volume
    persistentVolumeClaim: {claimName: game-template}
---
apiVersion: v1
kind: Service
metadata:
  annotations: {upkeep.dev/owner: ServerManager/game-template, upkeep.dev/rendering: 9b90bfaa27214d75aa930308cec431f4}
  labels: {app.kubernetes.io/managed-by: upkeep, team: play, upkeep.dev/browser: game-template}
  name: game-template-browser
  namespace: default
spec:
  ports:
  - {name: http, port: 80, protocol: TCP, targetPort: 8080}
  selector: {upkeep.dev/browser: game-template}
  type: ClusterIP
---
apiVersion: v1
kind: Pod
metadata:
  annotations: {upkeep.dev/owner: ServerManager/game-template, upkeep.dev/rendering: dea28b9e1a5ea85bee7c7ce8bdefab66}
  labels: {app.kubernetes.io/managed-by: upkeep, team: play, upkeep.dev/browser: game-template, upkeep.dev/volume: game-template}
  name: game-template-browser
  namespace: default
spec:
  affinity:
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - labelSelector:
          matchLabels: {upkeep.dev/volume: game-template}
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
    image: filebrowser/filebrowser:v2.63.23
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
  nodeSelector: {example.com/pool: games}
  securityContext: {fsGroup: 845, runAsGroup: 845, runAsUser: 845}
  volumes:
  - name: volume
    persistentVolumeClaim: {claimName: game-template}
  - emptyDir: {}
    name: database
