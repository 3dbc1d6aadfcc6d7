# Clones with the Secret's credentials. The scripts that clone source this one.
_secret=/etc/devcontainer/git

# use_git URL [SECRET_NAME]
use_git() {
    [ $# -lt 2 ] || [ -n "$(ls $_secret)" ] || fail "the clone needs Secret $2, which does not exist or is empty"
    need git git
    case $1 in
        ssh://*) need ssh openssh-client openssh-clients ;;
        *://*) ;;
        *:*) need ssh openssh-client openssh-clients ;;
    esac
    export GIT_TERMINAL_PROMPT=0 GIT_SSH_COMMAND="ssh -o BatchMode=yes"
    if [ -f $_secret/known_hosts ]; then
        GIT_SSH_COMMAND="$GIT_SSH_COMMAND -o StrictHostKeyChecking=yes -o UserKnownHostsFile=$_secret/known_hosts"
    else
        GIT_SSH_COMMAND="$GIT_SSH_COMMAND -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null"
    fi
    if [ -f $_secret/ssh-privatekey ]; then
        # ssh refuses a key whose last newline was lost on its way into the Secret.
        _identity=$(mktemp)
        { cat $_secret/ssh-privatekey && echo; } >"$_identity"
        GIT_SSH_COMMAND="$GIT_SSH_COMMAND -i $_identity"
    fi
    # A submodule or the dotfiles may be on another server, which must not get the password.
    _server=${1#*://} _helper=
    _server=${1%%://*}://${_server%%/*}
    [ -n "$_prepared" ] || _server=
    [ ! -f $_secret/password ] || _helper='!/bin/sh /etc/devcontainer/files/credentials.sh'
}

# Settings that are given before the subcommand are not stored in the clone.
with_credentials() {
    git -c credential.helper= -c "credential.${_server:+$_server.}helper=$_helper" -c advice.detachedHead=false "$@"
}

update_submodules() {
    [ ! -f "$1/.gitmodules" ] || with_credentials -C "$1" submodule --quiet update --init --recursive
}

# clone URL FOLDER REF [OPTION...]
clone() {
    _url=$1 _to=$2 _at=$3 && shift 3
    rm -rf "$_to"
    with_credentials clone --quiet "$@" -- "$_url" "$_to" || return
    [ -n "$_at" ] || return 0
    # A pull request's ref, or a commit on no branch, is not in the clone yet.
    with_credentials -C "$_to" checkout --quiet "$_at" -- 2>/dev/null ||
        { with_credentials -C "$_to" fetch --quiet origin "$_at" && with_credentials -C "$_to" checkout --quiet FETCH_HEAD; }
}
