apiVersion: server-manager.acooldomain.co/v1alpha1
kind: ServerManager
metadata:
  name: factorio
spec:
  storage: 2Gi
  server:
    "on": true
    image: factoriotools/factorio:stable
    working_dir: /factorio
    ports:
      - port: 34197
        protocol: UDP
  browser:
    # Make the Secret, and then turn this on.
    "on": false
    program: copyparty
    password_secret: {name: factorio-files}
