apiVersion: v1
kind: Service
metadata:
  annotations: {upkeep.dev/owner: DSApi/ds-own-secret, upkeep.dev/rendering: 2c07765ff40cd8f81e8856a96d084996}
  labels: {app: ds-api-service, app.kubernetes.io/managed-by: upkeep}
  name: ds-api-service
  namespace: other
spec:
  ports:
  - {port: 12345, protocol: TCP, targetPort: 12345}
  selector: {app: ds-api}
  type: LoadBalancer
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations: {upkeep.dev/owner: DSApi/ds-own-secret, upkeep.dev/rendering: d70ca3096878c72d230ffcc6a3bbb7e2}
  labels: {app.kubernetes.io/managed-by: upkeep}
  name: ds-service-account
  namespace: other
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  annotations: {upkeep.dev/owner: DSApi/ds-own-secret, upkeep.dev/rendering: c949b7393b707533539bdd8e554c4531}
  labels: {app.kubernetes.io/managed-by: upkeep}
  name: ds-role
  namespace: other
rules:
- apiGroups: ['']
  resources: [configmaps]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  annotations: {upkeep.dev/owner: DSApi/ds-own-secret, upkeep.dev/rendering: 29c0347a105727236c123ba24fea28b9}
  labels: {app.kubernetes.io/managed-by: upkeep}
  name: ds-role
  namespace: other
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ds-role}
subjects:
- {kind: ServiceAccount, name: ds-service-account, namespace: other}
---
apiVersion: batch/v1
kind: Job
metadata:
  annotations: {upkeep.dev/owner: DSApi/ds-own-secret, upkeep.dev/pod: 91396596581747800cf17da577757fd5, upkeep.dev/rendering: 1a34ee80277e6184b29be23f29cacf74}
  labels: {app.kubernetes.io/managed-by: upkeep}
  name: ds-api-schema-af9180e353
  namespace: other
spec:
  backoffLimit: 4
  template:
    metadata:
      labels: {app: ds-api-schema}
    spec:
      containers:
      - args: [tools/bin/upgrade-schema.sh]
        env:
        - {name: SPRING_DATASOURCE_DRIVER_CLASS_NAME, value: com.mysql.cj.jdbc.Driver}
        - {name: SPRING_DATASOURCE_URL, value: 'jdbc:mysql://mysql/ds'}
        - {name: SPRING_DATASOURCE_USERNAME, value: ds}
        - name: SPRING_DATASOURCE_PASSWORD
          valueFrom:
            secretKeyRef: {key: password, name: login}
        - {name: DATABASE, value: mysql}
        - {name: SPRING_PROFILES_ACTIVE, value: mysql}
        image: apache/dolphinscheduler-tools:3.0.0-alpha
        imagePullPolicy: IfNotPresent
        name: schema
      restartPolicy: Never
      serviceAccountName: ds-service-account
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations: {upkeep.dev/owner: DSApi/ds-own-secret, upkeep.dev/rendering: 466e459a17e86c05b0e704e93083ce28}
  labels: {app.kubernetes.io/managed-by: upkeep}
  name: ds-api-deployment
  namespace: other
spec:
  replicas: 3
  selector:
    matchLabels: {app: ds-api}
  template:
    metadata:
      labels: {app: ds-api}
    spec:
      containers:
      - env:
        - {name: SPRING_DATASOURCE_DRIVER_CLASS_NAME, value: com.mysql.cj.jdbc.Driver}
        - {name: SPRING_DATASOURCE_URL, value: 'jdbc:mysql://mysql/ds'}
        - {name: SPRING_DATASOURCE_USERNAME, value: ds}
        - name: SPRING_DATASOURCE_PASSWORD
          valueFrom:
            secretKeyRef: {key: password, name: login}
        - {name: DATABASE, value: mysql}
        - {name: SPRING_PROFILES_ACTIVE, value: mysql}
        image: apache/dolphinscheduler-api:3.0.0-alpha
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
        startupProbe:
          failureThreshold: 200
          httpGet: {path: /dolphinscheduler/actuator/health/liveness, port: 12345}
          periodSeconds: 3
          timeoutSeconds: 5
      serviceAccountName: ds-service-account
