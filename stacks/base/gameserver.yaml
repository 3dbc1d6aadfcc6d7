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
    # The image's own user. As root, it kills the game before a large world is saved.
    run_as_user: 845
    ports:
      - port: 34197
        protocol: UDP
  browser:
    # Make the Secret, and then turn this on.
    "on": false
    password_secret: {name: factorio-files}
