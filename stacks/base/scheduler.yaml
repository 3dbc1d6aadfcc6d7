apiVersion: ds.apache.dolphinscheduler.dev/v1alpha1
kind: DSApi
metadata:
  name: scheduler
spec:
  version: "3.2.2"
  replicas: 1
  zookeeper_connect: zookeeper:2181
  datasource:
    drive_name: org.postgresql.Driver
    url: jdbc:postgresql://postgres:5432/dolphinscheduler
    username: scheduler
    password: only-an-example
  schema_job: {}
