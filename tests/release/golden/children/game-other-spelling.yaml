apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations: {upkeep.dev/owner: ServerManager/game-other-spelling, upkeep.dev/rendering: 899accf0085724a93b34694d070e6b17}
  labels: {app.kubernetes.io/managed-by: upkeep}
  name: game-other-spelling
  namespace: default
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: v1
kind: Pod
metadata:
  annotations: {upkeep.dev/owner: ServerManager/game-other-spelling, upkeep.dev/rendering: 9a0b7115b1d657a470d807a1b1dd0737}
  labels: {app.kubernetes.io/managed-by: upkeep, server: game-other-spelling, upkeep.dev/volume: game-other-spelling}
  name: game-other-spelling
  namespace: default
spec:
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
    persistentVolumeClaim: {claimName: game-other-spelling}
---
apiVersion: v1
kind: Service
metadata:
  annotations: {upkeep.dev/owner: ServerManager/game-other-spelling, upkeep.dev/rendering: bc4748d07d13f044d04fac09da47e669}
  labels: {app.kubernetes.io/managed-by: upkeep, upkeep.dev/browser: game-other-spelling}
  name: game-other-spelling-browser
  namespace: default
spec:
  ports:
  - {name: http, port: 80, protocol: TCP, targetPort: 8080}
  selector: {upkeep.dev/browser: game-other-spelling}
  type: ClusterIP
---
apiVersion: v1
kind: Pod
metadata:
  annotations: {upkeep.dev/owner: ServerManager/game-other-spelling, upkeep.dev/rendering: 0590cbda7c27052b7fe07594c27ece96}
  labels: {app.kubernetes.io/managed-by: upkeep, upkeep.dev/browser: game-other-spelling, upkeep.dev/volume: game-other-spelling}
  name: game-other-spelling-browser
  namespace: default
spec:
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
  securityContext: {fsGroup: 1000, runAsGroup: 1000, runAsUser: 1000}
  volumes:
  - name: volume
    persistentVolumeClaim: {claimName: game-other-spelling}
  - emptyDir: {}
    name: database
---
apiVersion: traefik.io/v1alpha1
kind: IngressRoute
metadata:
  annotations: {upkeep.dev/owner: ServerManager/game-other-spelling, upkeep.dev/rendering: 29c939b630abce14f4b00bd3b0e17cd6}
  labels: {app.kubernetes.io/managed-by: upkeep, upkeep.dev/browser: game-other-spelling}
  name: game-other-spelling-browser
  namespace: default
spec:
  entryPoints: [websecure]
  routes:
  - kind: Rule
    match: Host(`files.example.com`)
    middlewares:
    - {name: login, namespace: traefik}
    services:
    - {name: game-other-spelling-browser, port: 80}
  tls: {secretName: files-tls}
