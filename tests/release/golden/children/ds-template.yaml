apiVersion: v1
kind: Service
metadata:
  annotations: {upkeep.dev/owner: DSApi/ds-template, upkeep.dev/rendering: 4a08419afa885e90969d1fa7061992dc}
  labels: {app: ds-api-service, app.kubernetes.io/managed-by: upkeep, team: data}
  name: ds-api-service
  namespace: template
spec:
  ports:
  - {port: 12345, protocol: TCP, targetPort: 12345}
  selector: {app: ds-api}
  type: LoadBalancer
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations: {upkeep.dev/owner: DSApi/ds-template, upkeep.dev/rendering: 4cbbd0f8237693aa2b57288fb38591e0}
  labels: {app.kubernetes.io/managed-by: upkeep, team: data}
  name: ds-service-account
  namespace: template
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  annotations: {upkeep.dev/owner: DSApi/ds-template, upkeep.dev/rendering: 22374d98d2fe692dd470e020e2336f33}
  labels: {app.kubernetes.io/managed-by: upkeep, team: data}
  name: ds-role
  namespace: template
rules:
- apiGroups: ['']
  resources: [configmaps]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  annotations: {upkeep.dev/owner: DSApi/ds-template, upkeep.dev/rendering: 68b04793739589ebd8a865e807966ff4}
  labels: {app.kubernetes.io/managed-by: upkeep, team: data}
  name: ds-role
  namespace: template
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ds-role}
subjects:
- {kind: ServiceAccount, name: ds-service-account, namespace: template}
---
apiVersion: v1
data: {password: b25seS1hbi1leGFtcGxl}
kind: Secret
metadata:
  annotations: {upkeep.dev/owner: DSApi/ds-template, upkeep.dev/rendering: ebcc72e49353e72ba08c7cfd13ac0686}
  labels: {app.kubernetes.io/managed-by: upkeep, team: data}
  name: ds-api-schema-c1cf4d7d55
  namespace: template
---
apiVersion: batch/v1
kind: Job
metadata:
  annotations: {upkeep.dev/owner: DSApi/ds-template, upkeep.dev/pod: d1458397e85e51803d8148d1259e497c, upkeep.dev/rendering: 95d71255cb4b9f10b3c4981490ed997c}
  labels: {app.kubernetes.io/managed-by: upkeep, team: data}
  name: ds-api-schema-c1cf4d7d55
  namespace: template
spec:
  backoffLimit: 4
  template:
    metadata:
      labels: {app: ds-api-schema, team: data}
    spec:
      containers:
      - args: [tools/bin/upgrade-schema.sh]
        env:
        - {name: SPRING_DATASOURCE_DRIVER_CLASS_NAME, value: org.postgresql.Driver}
        - {name: SPRING_DATASOURCE_URL, value: 'jdbc:postgresql://postgres/ds'}
        - {name: SPRING_DATASOURCE_USERNAME, value: ds}
        - name: SPRING_DATASOURCE_PASSWORD
          valueFrom:
            secretKeyRef: {key: password, name: ds-api-schema-c1cf4d7d55}
        - {name: DATABASE, value: postgresql}
        - {name: SPRING_PROFILES_ACTIVE, value: postgresql}
        image: apache/dolphinscheduler-tools:3.0.0-alpha
        imagePullPolicy: IfNotPresent
        name: schema
        volumeMounts:
        - {mountPath: /opt/drivers, name: drivers}
      restartPolicy: Never
      serviceAccountName: ds-service-account
      volumes:
      - configMap: {name: drivers}
        name: drivers
---
apiVersion: v1
data: {password: b25seS1hbi1leGFtcGxl}
kind: Secret
metadata:
  annotations: {upkeep.dev/owner: DSApi/ds-template, upkeep.dev/rendering: 552fb930f43bcc8ebd97e8e6869d78ac}
  labels: {app.kubernetes.io/managed-by: upkeep, team: data}
  name: ds-api-datasource
  namespace: template
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations: {upkeep.dev/owner: DSApi/ds-template, upkeep.dev/rendering: 86bc481993261cb374fc0de44aea2690}
  labels: {app.kubernetes.io/managed-by: upkeep, team: data}
  name: ds-api-deployment
  namespace: template
spec:
  replicas: 3
  selector:
    matchLabels: {app: ds-api}
  template:
    metadata:
      annotations: {upkeep.dev/datasource: 45fa34b7d9c5a3a2}
      labels: {app: ds-api, team: data}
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
        volumeMounts:
        - {mountPath: /opt/drivers, name: drivers}
      - {image: 'shipper:1', name: logs}
      serviceAccountName: ds-service-account
      volumes:
      - configMap: {name: drivers}
        name: drivers
