apiVersion: v1
kind: Service
metadata:
  annotations: {upkeep.dev/owner: DSApi/ds-minimal, upkeep.dev/rendering: 9653d00d5b28973863d343826356b00c}
  labels: {app: ds-api-service, app.kubernetes.io/managed-by: upkeep}
  name: ds-api-service
  namespace: default
spec:
  ports:
  - {port: 12345, protocol: TCP, targetPort: 12345}
  selector: {app: ds-api}
  type: LoadBalancer
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations: {upkeep.dev/owner: DSApi/ds-minimal, upkeep.dev/rendering: a9781a37c953d314e3fa1aa214ac42ed}
  labels: {app.kubernetes.io/managed-by: upkeep}
  name: ds-service-account
  namespace: default
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  annotations: {upkeep.dev/owner: DSApi/ds-minimal, upkeep.dev/rendering: 3e953863172f64dd301146602e5902be}
  labels: {app.kubernetes.io/managed-by: upkeep}
  name: ds-role
  namespace: default
rules:
- apiGroups: ['']
  resources: [configmaps]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  annotations: {upkeep.dev/owner: DSApi/ds-minimal, upkeep.dev/rendering: 1999a4111e3c5648315abf14560c91e1}
  labels: {app.kubernetes.io/managed-by: upkeep}
  name: ds-role
  namespace: default
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ds-role}
subjects:
- {kind: ServiceAccount, name: ds-service-account, namespace: default}
---
apiVersion: v1
data: {password: b25seS1hbi1leGFtcGxl}
kind: Secret
metadata:
  annotations: {upkeep.dev/owner: DSApi/ds-minimal, upkeep.dev/rendering: 7abfd8e4349dc055043301230513bfbe}
  labels: {app.kubernetes.io/managed-by: upkeep}
  name: ds-api-datasource
  namespace: default
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations: {upkeep.dev/owner: DSApi/ds-minimal, upkeep.dev/rendering: 5b342118c05fd72c6320259fadeab31f}
  labels: {app.kubernetes.io/managed-by: upkeep}
  name: ds-api-deployment
  namespace: default
spec:
  replicas: 3
  selector:
    matchLabels: {app: ds-api}
  template:
    metadata:
      annotations: {upkeep.dev/datasource: 45fa34b7d9c5a3a2}
      labels: {app: ds-api}
    spec:
      containers:
      - env:
        - {name: SPRING_DATASOURCE_DRIVER_CLASS_NAME, value: org.postgresql.Driver}
        - {name: SPRING_DATASOURCE_URL, value: 'jdbc:postgresql://postgres/ds'}
        - {name: SPRING_DATASOURCE_USERNAME, value: ds}
        - name: SPRING_DATASOURCE_PASSWORD
          valueFrom:
            secretKeyRef: {key: password, name: ds-api-datasource}
        - {name: DATABASE, value: postgresql}
        - {name: SPRING_PROFILES_ACTIVE, value: postgresql}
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
