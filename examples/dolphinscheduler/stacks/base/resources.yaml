# Uploaded files. On more than one node this needs ReadWriteMany, or give the servers `s3` instead.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: ds-resources
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
