apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations: {upkeep.dev/owner: ServerManager/game-hosted, upkeep.dev/rendering: ce5a41e7080178154fad829a8b26f0bc}
  labels: {app.kubernetes.io/managed-by: upkeep}
  name: game-hosted
  namespace: default
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: v1
kind: Service
metadata:
  annotations: {example.com/pool: games, upkeep.dev/owner: ServerManager/game-hosted, upkeep.dev/rendering: 5cc7f7229ecf8a09cb10ed99dd6609ab}
  labels: {app.kubernetes.io/managed-by: upkeep, server: game-hosted}
  name: game-hosted
  namespace: default
spec:
  externalTrafficPolicy: Local
  ports:
  - {name: tcp-7777, nodePort: 30777, port: 7777, protocol: TCP, targetPort: 7777}
  - {name: udp-7777, nodePort: 30777, port: 7777, protocol: UDP, targetPort: 7777}
  selector: {server: game-hosted}
  type: LoadBalancer
---
apiVersion: v1
kind: Pod
metadata:
  annotations: {upkeep.dev/owner: ServerManager/game-hosted, upkeep.dev/rendering: 45e537aea59d9b836e47d97ac3b7f0cb}
  labels: {app.kubernetes.io/managed-by: upkeep, server: game-hosted, upkeep.dev/volume: game-hosted}
  name: game-hosted
  namespace: default
spec:
  affinity:
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - labelSelector:
          matchLabels: {upkeep.dev/volume: game-hosted}
        topologyKey: kubernetes.io/hostname
  containers:
  - image: game:1
    imagePullPolicy: Always
    lifecycle:
      preStop:
        exec:
          command: [/bin/sh, -c, printf "%s\n" "$1" >/proc/1/fd/0 && sleep "$2", sh, stop, '15']
    name: server
    ports:
    - {containerPort: 7777, protocol: TCP}
    - {containerPort: 7777, protocol: UDP}
    readinessProbe:
      exec:
        command:
        - /bin/sh
        - -c
        - |
          for table in /proc/net/udp /proc/net/udp6; do
            [ -r $table ] && while read -r _ address _; do
              case $address in *:"$1") exit 0 ;; esac
            done <$table
          done
          exit 1
        - sh
        - 1E61
      periodSeconds: 3
      timeoutSeconds: 3
    stdin: true
    volumeMounts:
    - {mountPath: /data, name: volume}
    workingDir: /data
  enableServiceLinks: false
  securityContext: {fsGroup: 1000}
  volumes:
  - name: volume
    persistentVolumeClaim: {claimName: game-hosted}
---
apiVersion: v1
kind: Service
metadata:
  annotations: {upkeep.dev/owner: ServerManager/game-hosted, upkeep.dev/rendering: 56ff13006e3f97a20db8b70e755172f4}
  labels: {app.kubernetes.io/managed-by: upkeep, upkeep.dev/browser: game-hosted}
  name: game-hosted-browser
  namespace: default
spec:
  ports:
  - {name: http, port: 80, protocol: TCP, targetPort: 8080}
  selector: {upkeep.dev/browser: game-hosted}
  type: ClusterIP
---
apiVersion: v1
kind: Pod
metadata:
  annotations: {upkeep.dev/owner: ServerManager/game-hosted, upkeep.dev/rendering: 105884766b545f04d3b5d35fe5ffc9a0}
  labels: {app.kubernetes.io/managed-by: upkeep, upkeep.dev/browser: game-hosted, upkeep.dev/volume: game-hosted}
  name: game-hosted-browser
  namespace: default
spec:
  affinity:
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - labelSelector:
          matchLabels: {upkeep.dev/volume: game-hosted}
        topologyKey: kubernetes.io/hostname
  automountServiceAccountToken: false
  containers:
  - args: [-p=8080, --http-only, --no-crt, --usernames, '-v=/srv::rwmd.,admin:c,nohtml', --xvol, --hist=/state/history, --no-thumb,
      --no-robots, --no-ansi, --log-badpwd=0, --rproxy=-1, --xff-src=any, --xf-proto-fb=http]
    command:
    - python
    - -I
    - -u
    - -c
    - |
      import os, sys
      import copyparty.__main__ as copyparty
      copyparty.expand_cvars = list
      password = os.environ.pop("PASSWORD").strip()
      if len(password) < 12:
          sys.exit("the password in browser.password_secret must have 12 characters or more")
      copyparty.main(["copyparty", *sys.argv[1:], "-a", "admin:" + password])
    env:
    - {name: TMPDIR, value: /state}
    - {name: XDG_CONFIG_HOME, value: /state}
    - name: PASSWORD
      valueFrom:
        secretKeyRef: {key: password, name: login}
    image: localhost/upkeep:latest
    imagePullPolicy: IfNotPresent
    name: browser
    ports:
    - {containerPort: 8080, protocol: TCP}
    readinessProbe:
      periodSeconds: 5
      tcpSocket: {port: 8080}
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
    - {mountPath: /state, name: state}
  enableServiceLinks: false
  securityContext: {fsGroup: 1000, runAsGroup: 1000, runAsUser: 1000}
  volumes:
  - name: volume
    persistentVolumeClaim: {claimName: game-hosted}
  - emptyDir: {}
    name: state
