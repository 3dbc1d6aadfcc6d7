apiVersion: app.treesir.pub.treesir.pub/v1alpha1
kind: AppService
metadata:
  name: zookeeper
spec:
  image: zookeeper:3.8
  size: 1
  ports:
    - port: 2181
  envs:
    - {name: ZOO_DATA_LOG_DIR, value: /data}
  storage: {size: 1Gi, mountPath: /data}
