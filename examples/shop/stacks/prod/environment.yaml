apiVersion: upkeep.dev/v1
kind: Environment
spec:
  include: [../base]
  namespace: shop
  overrides:
    AppService/web:
      spec:
        extraHostnames: [www.shop.example.com]
        ingress: {tlsSecretName: shop-tls}
        disruptionBudget: {maxUnavailable: 1}
    AppService/api:
      spec:
        extraHostnames: [www.shop.example.com]
        ingress: {tlsSecretName: shop-tls}
        storage: {size: 20Gi, retain: true}
    AppService/db:
      spec:
        storage: {size: 20Gi, retain: true}
---
apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
# This needs cert-manager, with a ClusterIssuer of that name.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: shop
spec:
  secretName: shop-tls
  dnsNames: [shop.example.com, www.shop.example.com]
  issuerRef: {kind: ClusterIssuer, name: default}
