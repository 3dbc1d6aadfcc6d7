apiVersion: upkeep.dev/v1
kind: Environment
spec:
  include: [../base]
  namespace: prod
  exclude: [DevcontainerApp/studio]
  overrides:
    AppService/web:
      spec:
        size: 3
        hostname: www.example.com
        ingress: {className: traefik, tlsSecretName: www-tls}
        autoscaling: {minReplicas: 3, maxReplicas: 10}
        disruptionBudget: {maxUnavailable: 1}
    DSApi/scheduler:
      spec:
        datasource:
          # pulumi config set --secret schedulerPassword
          password: {fromConfig: schedulerPassword}
    Repo/podinfo:
      spec:
        mirror: {namespace: prod, retain: true}
    ServerManager/factorio:
      spec:
        retain_storage: true
---
apiVersion: v1
kind: Namespace
metadata:
  name: prod
