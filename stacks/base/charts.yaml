apiVersion: application.kubesphere.io/v2
kind: Repo
metadata:
  name: podinfo
spec:
  url: https://stefanprodan.github.io/podinfo
  syncPeriod: 3600
  filter:
    latest: 5
  mirror:
    namespace: default
    size: 1Gi
