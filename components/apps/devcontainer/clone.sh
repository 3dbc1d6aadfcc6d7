# Usage: clone.sh URL [SECRET_NAME]
# Fills the workspace from the repository, unless it holds anything.
set -eu
. /etc/devcontainer/files/packages.sh

url=$1 secret=/etc/devcontainer/git
[ ! -e /data/workspace ] || rmdir /data/workspace 2>/dev/null || exit 0
[ $# -lt 2 ] || [ -n "$(ls $secret)" ] || fail "the clone needs Secret $2, which does not exist or is empty"
need git git

case $url in
    ssh://*) need ssh openssh-client openssh-clients ;;
    *://*) ;;
    *:*) need ssh openssh-client openssh-clients ;;
esac
export GIT_TERMINAL_PROMPT=0 GIT_SSH_COMMAND="ssh -o BatchMode=yes"
if [ -f $secret/known_hosts ]; then
    GIT_SSH_COMMAND="$GIT_SSH_COMMAND -o StrictHostKeyChecking=yes -o UserKnownHostsFile=$secret/known_hosts"
else
    GIT_SSH_COMMAND="$GIT_SSH_COMMAND -o StrictHostKeyChecking=no"
fi
if [ -f $secret/ssh-privatekey ]; then
    # ssh refuses a key whose last newline was lost on its way into the Secret.
    (umask 077 && { cat $secret/ssh-privatekey && echo; } >/etc/devcontainer/identity)
    GIT_SSH_COMMAND="$GIT_SSH_COMMAND -i /etc/devcontainer/identity"
fi
helper=
[ ! -f $secret/password ] || helper='!/bin/sh /etc/devcontainer/files/credentials.sh'

# Only a finished clone gets the workspace's name. Settings given before `clone` are not stored in it.
rm -rf /data/.devcontainer/clone
git -c credential.helper= -c credential.helper="$helper" clone --quiet -- "$url" /data/.devcontainer/clone
mv /data/.devcontainer/clone /data/workspace
