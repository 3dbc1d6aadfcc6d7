apiVersion: app.treesir.pub.treesir.pub/v1alpha1
kind: AppService
metadata:
  name: zookeeper
spec:
  image: zookeeper:3.8
  size: 1
  serviceType: ClusterIP
  ports:
    - port: 2181
  readinessProbe:
    tcpSocket: {port: 2181}
    periodSeconds: 2
  envs:
    - {name: ZOO_DATA_LOG_DIR, value: /data}
  storage: {size: 1Gi, mountPath: /data}
