apiVersion: upkeep.dev/v1
kind: Environment
spec:
  include: [../base]
  namespace: ds
---
apiVersion: v1
kind: Namespace
metadata:
  name: ds
---
apiVersion: v1
kind: Secret
metadata:
  name: passwords
stringData:
  # pulumi config set --secret databasePassword
  database: {fromConfig: databasePassword}
