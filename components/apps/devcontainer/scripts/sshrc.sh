# sshd runs this at each login. `postAttachCommand` waits for the file.
: >/run/devcontainer/state/attached
