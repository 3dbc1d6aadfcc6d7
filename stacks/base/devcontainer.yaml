apiVersion: devcontainer.devstar.cn/v1
kind: DevcontainerApp
metadata:
  name: studio
spec:
  statefulset:
    image: buildpack-deps:bookworm
    gitRepositoryURL: https://github.com/pulumi/examples.git
    sshPublicKeyList: ["ssh-ed25519 AAAA... put your own key here"]
