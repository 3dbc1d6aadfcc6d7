apiVersion: upkeep.dev/v1
kind: Environment
spec:
  include: [../base]
  namespace: shop-dev
  overrides:
    AppService/web:
      spec: {size: 1, hostname: shop.dev.example.com}
    AppService/api:
      spec: {size: 1, hostname: shop.dev.example.com}
---
apiVersion: v1
kind: Namespace
metadata:
  name: shop-dev
