apiVersion: v1
kind: Service
metadata:
  annotations: {example.com/balancer: internal, upkeep.dev/owner: AppService/web-full, upkeep.dev/rendering: 8993f7cbf4d6ed693aa89219e9c86f7f,
    upkeep.dev/type-from: spec}
  labels: {app: web-full, app.kubernetes.io/managed-by: upkeep}
  name: web-full
  namespace: full
spec:
  ports:
  - {appProtocol: http, name: http, nodePort: 30080, port: 80, protocol: TCP, targetPort: 8080}
  - {name: tcp-9090, port: 9090, protocol: TCP, targetPort: metrics}
  - {name: udp-53, port: 53, protocol: UDP, targetPort: 53}
  selector: {app: web-full, upkeep.dev/app: appservice-web-full}
  type: LoadBalancer
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations: {upkeep.dev/owner: AppService/web-full, upkeep.dev/rendering: df6e25ff3ac1736dff05e80764de93fe}
  labels: {app: web-full, app.kubernetes.io/managed-by: upkeep}
  name: web-full
  namespace: full
spec:
  minReadySeconds: 10
  replicas: 2
  selector:
    matchLabels: {app: web-full}
  template:
    metadata:
      annotations: {example.com/scrape: 'true'}
      labels: {app: web-full, upkeep.dev/app: appservice-web-full}
    spec:
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - preference:
              matchExpressions:
              - key: example.com/pool
                operator: NotIn
                values: [batch]
              matchFields:
              - key: metadata.name
                operator: NotIn
                values: [retired]
            weight: 10
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: example.com/pool
                operator: NotIn
                values: [batch]
              matchFields:
              - key: metadata.name
                operator: NotIn
                values: [retired]
        podAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - podAffinityTerm:
              labelSelector:
                matchExpressions:
                - key: tier
                  operator: NotIn
                  values: [batch]
                matchLabels: {app: web-full}
              matchLabelKeys: [track]
              mismatchLabelKeys: [tenant]
              namespaceSelector:
                matchExpressions:
                - key: tier
                  operator: NotIn
                  values: [batch]
                matchLabels: {app: web-full}
              namespaces: [full]
              topologyKey: kubernetes.io/hostname
            weight: 20
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchExpressions:
              - key: tier
                operator: NotIn
                values: [batch]
              matchLabels: {app: web-full}
            matchLabelKeys: [track]
            mismatchLabelKeys: [tenant]
            namespaceSelector:
              matchExpressions:
              - key: tier
                operator: NotIn
                values: [batch]
              matchLabels: {app: web-full}
            namespaces: [full]
            topologyKey: kubernetes.io/hostname
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - podAffinityTerm:
              labelSelector:
                matchExpressions:
                - key: tier
                  operator: NotIn
                  values: [batch]
                matchLabels: {app: web-full}
              matchLabelKeys: [track]
              mismatchLabelKeys: [tenant]
              namespaceSelector:
                matchExpressions:
                - key: tier
                  operator: NotIn
                  values: [batch]
                matchLabels: {app: web-full}
              namespaces: [full]
              topologyKey: kubernetes.io/hostname
            weight: 30
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchExpressions:
              - key: tier
                operator: NotIn
                values: [batch]
              matchLabels: {app: web-full}
            matchLabelKeys: [track]
            mismatchLabelKeys: [tenant]
            namespaceSelector:
              matchExpressions:
              - key: tier
                operator: NotIn
                values: [batch]
              matchLabels: {app: web-full}
            namespaces: [full]
            topologyKey: example.com/rack
      containers:
      - args: [--quiet]
        command: [serve]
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
            resourceFieldRef: {containerName: web-full, divisor: 1Mi, resource: limits.memory}
        envFrom:
        - configMapRef: {name: options, optional: true}
          prefix: OPTION_
        - secretRef: {name: login, optional: false}
        image: web:1
        imagePullPolicy: Always
        lifecycle:
          preStop:
            sleep: {seconds: 5}
        livenessProbe:
          failureThreshold: 5
          httpGet:
            host: ''
            httpHeaders:
            - {name: Accept, value: text/plain}
            path: /ready
            port: 8080
            scheme: HTTPS
          initialDelaySeconds: 2
          periodSeconds: 3
          successThreshold: 1
          terminationGracePeriodSeconds: 6
          timeoutSeconds: 4
        name: web-full
        ports:
        - {containerPort: 8080, protocol: TCP}
        - {containerPort: 9090, name: metrics, protocol: TCP}
        - {containerPort: 53, protocol: UDP}
        readinessProbe:
          failureThreshold: 5
          httpGet:
            host: ''
            httpHeaders:
            - {name: Accept, value: text/plain}
            path: /ready
            port: 8080
            scheme: HTTPS
          initialDelaySeconds: 2
          periodSeconds: 3
          successThreshold: 1
          timeoutSeconds: 4
        resources:
          limits: {cpu: '1', memory: 128Mi}
          requests: {cpu: 100m, memory: 64Mi}
        securityContext:
          allowPrivilegeEscalation: false
          appArmorProfile: {localhostProfile: web, type: Localhost}
          capabilities:
            add: [NET_BIND_SERVICE]
            drop: [ALL]
          privileged: false
          readOnlyRootFilesystem: true
          runAsGroup: 2000
          runAsNonRoot: true
          runAsUser: 1000
          seLinuxOptions: {level: 's0:c1', role: '', type: container_t, user: ''}
          seccompProfile: {localhostProfile: web.json, type: Localhost}
        startupProbe:
          failureThreshold: 5
          httpGet:
            host: ''
            httpHeaders:
            - {name: Accept, value: text/plain}
            path: /ready
            port: 8080
            scheme: HTTPS
          initialDelaySeconds: 2
          periodSeconds: 3
          successThreshold: 1
          terminationGracePeriodSeconds: 7
          timeoutSeconds: 4
      imagePullSecrets:
      - {name: registry}
      nodeSelector: {kubernetes.io/hostname: sandbox-1}
      securityContext:
        appArmorProfile: {localhostProfile: web, type: Localhost}
        fsGroup: 3000
        fsGroupChangePolicy: OnRootMismatch
        runAsGroup: 2000
        runAsNonRoot: true
        runAsUser: 1000
        seLinuxOptions: {level: 's0:c1', role: '', type: container_t, user: ''}
        seccompProfile: {localhostProfile: web.json, type: Localhost}
        supplementalGroups: [4000]
        sysctls:
        - {name: net.ipv4.tcp_syncookies, value: '1'}
      serviceAccountName: default
      terminationGracePeriodSeconds: 35
      tolerations:
      - {effect: NoExecute, key: example.com/spot, operator: Equal, tolerationSeconds: 60, value: 'yes'}
      topologySpreadConstraints:
      - labelSelector:
          matchExpressions:
          - key: tier
            operator: NotIn
            values: [batch]
          matchLabels: {app: web-full}
        matchLabelKeys: [track]
        maxSkew: 5
        minDomains: 1
        nodeAffinityPolicy: Honor
        nodeTaintsPolicy: Ignore
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: DoNotSchedule
      - labelSelector:
          matchLabels: {app: web-full}
        maxSkew: 1
        topologyKey: example.com/rack
        whenUnsatisfiable: ScheduleAnyway
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  annotations: {example.com/timeout: '30', nginx.ingress.kubernetes.io/rewrite-target: /, upkeep.dev/owner: AppService/web-full,
    upkeep.dev/rendering: 6a7b489704081892d4463e46f71c6f0c}
  labels: {app: web-full, app.kubernetes.io/managed-by: upkeep}
  name: web-full
  namespace: full
spec:
  ingressClassName: traefik
  rules:
  - host: web.example.com
    http:
      paths:
      - backend:
          service:
            name: web-full
            port: {number: 80}
        path: /
        pathType: Prefix
  tls:
  - hosts: [web.example.com]
    secretName: web-tls
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  annotations: {upkeep.dev/owner: AppService/web-full, upkeep.dev/rendering: 6bf81b7606c4d65a2c503f46df052234}
  labels: {app: web-full, app.kubernetes.io/managed-by: upkeep}
  name: web-full
  namespace: full
spec:
  maxReplicas: 4
  metrics:
  - resource:
      name: cpu
      target: {averageUtilization: 70, type: Utilization}
    type: Resource
  - resource:
      name: memory
      target: {averageUtilization: 60, type: Utilization}
    type: Resource
  minReplicas: 2
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web-full}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  annotations: {upkeep.dev/owner: AppService/web-full, upkeep.dev/rendering: e55502617f5cd875fa4e0ad0dae9ac71}
  labels: {app: web-full, app.kubernetes.io/managed-by: upkeep}
  name: web-full
  namespace: full
spec:
  minAvailable: 1
  selector:
    matchLabels: {app: web-full, upkeep.dev/app: appservice-web-full}
