# Usage: start.sh PORT [COMMAND...]
# Runs sshd, and the command beside it.
set -eu
. /etc/devcontainer/files/packages.sh

need sshd openssh-server
/bin/sh /etc/devcontainer/files/environment.sh
mkdir -p /data/workspace /data/.devcontainer /run/sshd /var/empty /var/log
# Where this file is missing, every login begins with a complaint.
touch /var/log/lastlog

_key=/data/.devcontainer/ssh_host_ed25519_key
if [ ! -s $_key ]; then
    rm -f $_key.new
    ssh-keygen -q -t ed25519 -N '' -f $_key.new
    mv $_key.new.pub $_key.pub
    mv $_key.new $_key
fi
chmod 600 $_key

# Without PAM, sshd refuses even a key for a locked account. `*` matches no password either.
if grep -qs '^root:!' /etc/shadow; then
    sed -i 's/^root:![^:]*/root:*/' /etc/shadow
fi

# The image's own configuration is not read, since it may allow passwords or keys of its own.
cat >/etc/devcontainer/sshd_config <<CONFIG
Port $1
HostKey $_key
PidFile none
AllowUsers root
PermitRootLogin prohibit-password
AuthenticationMethods publickey
PasswordAuthentication no
AuthorizedKeysFile none
AuthorizedKeysCommand /bin/sh /etc/devcontainer/files/keys.sh
AuthorizedKeysCommandUser root
PermitUserEnvironment yes
ClientAliveInterval 60
Subsystem sftp internal-sftp
CONFIG
shift

if [ $# -gt 0 ]; then
    # Restarting the container for sshd's sake would end the command too.
    while :; do "$(locate sshd)" -D -e -f /etc/devcontainer/sshd_config || sleep 1; done &
    "$@" &
else
    "$(locate sshd)" -D -e -f /etc/devcontainer/sshd_config &
fi
# As process 1, a command such as `sleep` would ignore the signal to stop and reap no orphans.
trap 'kill $!; wait $! || true; exit 0' TERM
wait $!
