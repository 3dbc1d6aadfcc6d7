apiVersion: ds.apache.dolphinscheduler.dev/v1alpha1
kind: DSApi
metadata:
  name: ds-api
spec:
  version: "3.1.1"
  replicas: 1
  zookeeper_connect: zookeeper:2181
  datasource:
    drive_name: org.postgresql.Driver
    url: jdbc:postgresql://postgres:5432/dolphinscheduler
    username: scheduler
    password_secret: {name: passwords, key: database}
  resource_storage: {pvc_name: ds-resources}
  schema_job: {}
  deployment:
    envs:
      - {name: JAVA_OPTS, value: -Xmx512m}
    resources:
      requests: {cpu: 100m, memory: 512Mi}
---
apiVersion: ds.apache.dolphinscheduler.dev/v1alpha1
kind: DSMaster
metadata:
  name: ds-master
spec:
  version: "3.1.1"
  replicas: 1
  zookeeper_connect: zookeeper:2181
  datasource:
    drive_name: org.postgresql.Driver
    url: jdbc:postgresql://postgres:5432/dolphinscheduler
    username: scheduler
    password_secret: {name: passwords, key: database}
  resource_storage: {pvc_name: ds-resources}
  pod:
    envs:
      - {name: JAVA_OPTS, value: -Xmx512m}
    resources:
      requests: {cpu: 100m, memory: 512Mi}
---
apiVersion: ds.apache.dolphinscheduler.dev/v1alpha1
kind: DSWorker
metadata:
  name: ds-worker
spec:
  version: "3.1.1"
  replicas: 1
  zookeeper_connect: zookeeper:2181
  datasource:
    drive_name: org.postgresql.Driver
    url: jdbc:postgresql://postgres:5432/dolphinscheduler
    username: scheduler
    password_secret: {name: passwords, key: database}
  resource_storage: {pvc_name: ds-resources}
  pod:
    envs:
      - {name: JAVA_OPTS, value: -Xmx512m}
    resources:
      requests: {cpu: 100m, memory: 512Mi}
---
apiVersion: ds.apache.dolphinscheduler.dev/v1alpha1
kind: DSAlert
metadata:
  name: ds-alert
spec:
  version: "3.1.1"
  replicas: 1
  zookeeper_connect: zookeeper:2181
  datasource:
    drive_name: org.postgresql.Driver
    url: jdbc:postgresql://postgres:5432/dolphinscheduler
    username: scheduler
    password_secret: {name: passwords, key: database}
  deployment:
    envs:
      - {name: JAVA_OPTS, value: -Xmx512m}
    resources:
      requests: {cpu: 100m, memory: 512Mi}
