apiVersion: upkeep.dev/v1
kind: Environment
spec:
  include: [../base]
  namespace: dev
  overrides:
    AppService/web:
      spec:
        hostname: web.dev.example.com
    Repo/podinfo:
      spec:
        mirror: {namespace: dev}
---
apiVersion: v1
kind: Namespace
metadata:
  name: dev
