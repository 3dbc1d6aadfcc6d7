apiVersion: v1
kind: Service
metadata:
  annotations: {upkeep.dev/owner: DSApi/ds-full, upkeep.dev/rendering: 1e58bec883ff58a45817b875b0461261}
  labels: {app: ds-api-service, app.kubernetes.io/managed-by: upkeep}
  name: ds-api-service
  namespace: full
spec:
  ports:
  - {nodePort: 30345, port: 12345, protocol: TCP, targetPort: 12345}
  selector: {app: ds-api}
  type: NodePort
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations: {upkeep.dev/owner: DSApi/ds-full, upkeep.dev/rendering: 973b7f3b65ac1ba1f96811a918fc47f0}
  labels: {app.kubernetes.io/managed-by: upkeep}
  name: scheduler
  namespace: full
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  annotations: {upkeep.dev/owner: DSApi/ds-full, upkeep.dev/rendering: 8458d4d66c899f179029c203117b62f7}
  labels: {app.kubernetes.io/managed-by: upkeep}
  name: ds-role
  namespace: full
rules:
- apiGroups: ['']
  resources: [configmaps]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  annotations: {upkeep.dev/owner: DSApi/ds-full, upkeep.dev/rendering: 6dd4ec8bd03ecff3acabc08176df99bc}
  labels: {app.kubernetes.io/managed-by: upkeep}
  name: ds-role-scheduler
  namespace: full
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ds-role}
subjects:
- {kind: ServiceAccount, name: scheduler, namespace: full}
---
apiVersion: v1
data: {password: b25seS1hbi1leGFtcGxl}
kind: Secret
metadata:
  annotations: {upkeep.dev/owner: DSApi/ds-full, upkeep.dev/rendering: cbf6d3eff4ff9e40a90ff9f46aa3002c}
  labels: {app.kubernetes.io/managed-by: upkeep}
  name: ds-api-schema-e535245f4b
  namespace: full
---
apiVersion: batch/v1
kind: Job
metadata:
  annotations: {upkeep.dev/owner: DSApi/ds-full, upkeep.dev/pod: 105301cb6f37fb77d41e9ff16e8aba43, upkeep.dev/rendering: 57a611adcf24b709382c957e5e3d1678}
  labels: {app.kubernetes.io/managed-by: upkeep}
  name: ds-api-schema-e535245f4b
  namespace: full
spec:
  backoffLimit: 4
  template:
    metadata:
      labels: {app: ds-api-schema}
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
      containers:
      - args: [tools/bin/upgrade-schema.sh]
        env:
        - {name: REGISTRY_ZOOKEEPER_CONNECT_STRING, value: 'zookeeper:2181'}
        - {name: SPRING_DATASOURCE_DRIVER_CLASS_NAME, value: org.postgresql.Driver}
        - {name: SPRING_DATASOURCE_URL, value: 'jdbc:postgresql://postgres/ds'}
        - {name: SPRING_DATASOURCE_USERNAME, value: ds}
        - name: SPRING_DATASOURCE_PASSWORD
          valueFrom:
            secretKeyRef: {key: password, name: ds-api-schema-e535245f4b}
        - {name: DATABASE, value: postgresql}
        - {name: SPRING_PROFILES_ACTIVE, value: postgresql}
        - name: POD_NAME
          valueFrom:
            fieldRef: {fieldPath: metadata.name}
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
            resourceFieldRef: {containerName: ds-api, divisor: 1Mi, resource: limits.memory}
        image: example/schema:3.2.2
        imagePullPolicy: IfNotPresent
        name: schema
        resources:
          limits: {cpu: '1', memory: 2Gi}
          requests: {cpu: 100m, memory: 64Mi}
      restartPolicy: Never
      serviceAccountName: scheduler
      tolerations:
      - {effect: NoExecute, key: example.com/spot, operator: Equal, tolerationSeconds: 60, value: 'yes'}
---
apiVersion: v1
data: {password: b25seS1hbi1leGFtcGxl}
kind: Secret
metadata:
  annotations: {upkeep.dev/owner: DSApi/ds-full, upkeep.dev/rendering: e19ecd0678057f764b109847981c0df3}
  labels: {app.kubernetes.io/managed-by: upkeep}
  name: ds-api-datasource
  namespace: full
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations: {example.com/contact: data, upkeep.dev/owner: DSApi/ds-full, upkeep.dev/rendering: 98fe03f974b392ecfc52a58a227603f1}
  labels: {app.kubernetes.io/managed-by: upkeep, team: data}
  name: ds-api-deployment
  namespace: full
spec:
  replicas: 2
  selector:
    matchLabels: {app: ds-api}
  template:
    metadata:
      annotations: {upkeep.dev/datasource: 45fa34b7d9c5a3a2}
      labels: {app: ds-api}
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
                matchLabels: {app: ds-api}
              matchLabelKeys: [track]
              mismatchLabelKeys: [tenant]
              namespaceSelector:
                matchExpressions:
                - key: tier
                  operator: NotIn
                  values: [batch]
                matchLabels: {app: ds-api}
              namespaces: [full]
              topologyKey: kubernetes.io/hostname
            weight: 20
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchExpressions:
              - key: tier
                operator: NotIn
                values: [batch]
              matchLabels: {app: ds-api}
            matchLabelKeys: [track]
            mismatchLabelKeys: [tenant]
            namespaceSelector:
              matchExpressions:
              - key: tier
                operator: NotIn
                values: [batch]
              matchLabels: {app: ds-api}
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
                matchLabels: {app: ds-api}
              matchLabelKeys: [track]
              mismatchLabelKeys: [tenant]
              namespaceSelector:
                matchExpressions:
                - key: tier
                  operator: NotIn
                  values: [batch]
                matchLabels: {app: ds-api}
              namespaces: [full]
              topologyKey: kubernetes.io/hostname
            weight: 30
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchExpressions:
              - key: tier
                operator: NotIn
                values: [batch]
              matchLabels: {app: ds-api}
            matchLabelKeys: [track]
            mismatchLabelKeys: [tenant]
            namespaceSelector:
              matchExpressions:
              - key: tier
                operator: NotIn
                values: [batch]
              matchLabels: {app: ds-api}
            namespaces: [full]
            topologyKey: example.com/rack
      containers:
      - env:
        - {name: REGISTRY_ZOOKEEPER_CONNECT_STRING, value: 'zookeeper:2181'}
        - {name: SPRING_DATASOURCE_DRIVER_CLASS_NAME, value: org.postgresql.Driver}
        - {name: SPRING_DATASOURCE_URL, value: 'jdbc:postgresql://postgres/ds'}
        - {name: SPRING_DATASOURCE_USERNAME, value: ds}
        - name: SPRING_DATASOURCE_PASSWORD
          valueFrom:
            secretKeyRef: {key: password, name: ds-api-datasource}
        - {name: DATABASE, value: postgresql}
        - {name: SPRING_PROFILES_ACTIVE, value: postgresql}
        - name: POD_NAME
          valueFrom:
            fieldRef: {fieldPath: metadata.name}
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
            resourceFieldRef: {containerName: ds-api, divisor: 1Mi, resource: limits.memory}
        image: example/scheduler-api:3.2.2
        imagePullPolicy: IfNotPresent
        livenessProbe:
          httpGet: {path: /dolphinscheduler/actuator/health/liveness, port: 12345}
          periodSeconds: 30
          timeoutSeconds: 5
        name: ds-api
        ports:
        - {containerPort: 12345, protocol: TCP}
        readinessProbe:
          httpGet: {path: /dolphinscheduler/actuator/health/readiness, port: 12345}
          periodSeconds: 10
          timeoutSeconds: 5
        resources:
          limits: {cpu: '1', memory: 2Gi}
          requests: {cpu: 100m, memory: 64Mi}
        startupProbe:
          failureThreshold: 200
          httpGet: {path: /dolphinscheduler/actuator/health/liveness, port: 12345}
          periodSeconds: 3
          timeoutSeconds: 5
        volumeMounts:
        - {mountPath: /opt/dolphinscheduler/logs, name: ds-log, subPathExpr: $(POD_NAME)}
      serviceAccountName: scheduler
      tolerations:
      - {effect: NoExecute, key: example.com/spot, operator: Equal, tolerationSeconds: 60, value: 'yes'}
      volumes:
      - name: ds-log
        persistentVolumeClaim: {claimName: logs}
