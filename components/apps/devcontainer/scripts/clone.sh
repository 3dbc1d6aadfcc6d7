# Usage: clone.sh URL [SECRET_NAME]
# Fills the workspace from the repository, unless it holds anything, and fetches the dotfiles. URL may be empty.
set -eu
. /etc/devcontainer/files/base.sh
. $_files/git.sh
_new=/data/.devcontainer/clone _kept=/data/.devcontainer/dotfiles

# Only a finished clone gets its final name.
if [ -n "$1" ] && { [ ! -e /data/workspace ] || rmdir /data/workspace 2>/dev/null; }; then
    use_git "$@"
    clone "$1" $_new "$_ref"
    [ -z "$_submodules" ] || update_submodules $_new
    mv $_new /data/workspace
fi

# A failure here is reported with the commands', and keeps nobody out.
if [ -n "$_dotfiles" ] && [ "$(cat $_kept.url 2>/dev/null)" != "$_dotfiles" ]; then
    rm -rf $_kept
    (use_git "${1:-$_dotfiles}" && clone "$_dotfiles" $_new '' && update_submodules $_new) >$_kept.log 2>&1 || exit 0
    mv $_new $_kept
    printf %s "$_dotfiles" >$_kept.url
fi
