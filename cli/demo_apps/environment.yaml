# What `upkeep demo` applies: the apps of `upkeep init` with more fields set, and examples/dolphinscheduler.
apiVersion: upkeep.dev/v1
kind: Environment
spec:
  include: [../../stacks/base]
  namespace: demo
  # A namespace can hold only one DSApi, and dolphinscheduler/ has its own.
  exclude: [DSApi/scheduler]
  overrides:
    AppService/web:
      spec:
        files:
          /usr/share/nginx/html/index.html: Hello from upkeep
        beforeRollout:
          command: [nginx, -t]
        cronJobs:
          - {name: check, schedule: "0 * * * *", command: [curl, --fail, "http://web"]}
    DevcontainerApp/studio:
      spec:
        sleep: {after: 30m}
    ServerManager/factorio:
      spec:
        backup:
          schedule: "30 4 * * *"
          secret: restic
          keep: {daily: 7, weekly: 4}
    Repo/podinfo:
      spec:
        mirror: {namespace: demo}
---
apiVersion: v1
kind: Secret
metadata:
  name: restic
stringData:
  RESTIC_REPOSITORY: s3:https://s3.example.com/backups
  RESTIC_PASSWORD: only-for-the-demo
---
apiVersion: v1
kind: Secret
metadata:
  name: passwords
stringData:
  database: only-for-the-demo
