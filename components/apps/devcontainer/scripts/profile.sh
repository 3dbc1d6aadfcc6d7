# Is /etc/profile.d/00-devcontainer.sh.
[ ! -r /run/devcontainer/state/profile.sh ] || . /run/devcontainer/state/profile.sh
