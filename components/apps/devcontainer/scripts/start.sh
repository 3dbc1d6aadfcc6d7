# Usage: start.sh PORT [COMMAND...]
# Runs sshd, and beside it the lifecycle commands and the command.
set -eu
. /etc/devcontainer/files/base.sh

# A clone may be mounted on the image's PATH, and root must not run its programs.
_image_path=$PATH
PATH=/usr/sbin:/usr/bin:/sbin:/bin:$PATH

# run_as USER COMMAND... replaces the shell. PAM would reset the PATH.
run_as() {
    _as=$1 && shift
    [ -z "$_rootless" ] && [ "$_as" != root ] || { PATH=$_image_path && exec "$@"; }
    exec "$(locate su)" -m -s /bin/sh -c 'PATH=$0 && exec "$@"' -- "$_as" "$_image_path" "$@"
}

rm -rf $_run/state
mkdir -p /data/workspace /data/.devcontainer $_run/state
if [ -z "$_rootless" ]; then
    # An emptyDir is open to everyone, and root's settings go here.
    chmod 755 $_run
    need sshd openssh-server
    mkdir -p /run/sshd /var/empty /var/log /etc/profile.d
    # Where this file is missing, every login begins with a complaint.
    touch /var/log/lastlog
    cp $_files/profile.sh /etc/profile.d/00-devcontainer.sh
    /bin/sh $_files/account.sh
    [ "$_user:$_command_user" = root:root ] || need su util-linux
    # Without PAM, sshd refuses even a key for a locked account. `*` matches no password either.
    if grep -qs "^$_user:!" /etc/shadow; then
        sed -i "s/^$_user:![^:]*/$_user:*/" /etc/shadow
    fi
fi
(run_as "$_user" /bin/sh $_files/environment.sh)

# sshd refuses a key that the volume's group may read.
(umask 077 && cat $_key >$_run/host_key)

# The image's own configuration is not read, since it may allow passwords or keys of its own.
cat >$_run/sshd_config <<CONFIG
Port $1
HostKey $_run/host_key
PidFile none
AllowUsers $_user
PermitRootLogin prohibit-password
AuthenticationMethods publickey
PasswordAuthentication no
AuthorizedKeysFile none
AuthorizedKeysCommand /bin/sh $_files/keys.sh
AuthorizedKeysCommandUser $(id -un)
PermitUserEnvironment yes
ClientAliveInterval 60
Subsystem sftp internal-sftp
CONFIG
# From OpenSSH 9.8, sshd is several programs.
for _part in Session:session Auth:auth; do
    _program=/opt/devcontainer/bin/sshd-${_part#*:}
    [ ! -x $_program ] || echo "Sshd${_part%:*}Path $_program" >>$_run/sshd_config
done
shift

run_as "$_user" /bin/sh $_files/commands.sh $_attaches &
if [ $# -gt 0 ]; then
    # Restarting the container for sshd's sake would end the command too.
    while :; do "$(locate sshd)" -D -e -f $_run/sshd_config || sleep 1; done &
    set -- /bin/sh $_files/command.sh "$@"
    run_as "$_command_user" "$@" &
else
    "$(locate sshd)" -D -e -f $_run/sshd_config &
fi
# As process 1, a command such as `sleep` would ignore the signal to stop and reap no orphans.
trap 'kill $!; wait $! || true; exit 0' TERM
wait $!
