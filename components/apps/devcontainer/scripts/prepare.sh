# Runs in the workspace's image before the home and /workspaces are mounted. Its termination message is the host key.
set -eu
. /etc/devcontainer/files/base.sh

# seed FOLDER SOURCE MODE fills a folder on the volume from the image, unless it holds anything.
seed() {
    [ ! -e "$1" ] || rmdir "$1" 2>/dev/null || return 0
    # Only a finished copy gets the folder's name.
    _new=/data/.devcontainer/seed
    [ ! -e $_new ] || { chmod -R u+w $_new && rm -r $_new; }
    mkdir $_new
    if [ -d "$2" ] && ! _errors=$(LC_ALL=C cp -a "$2/." $_new 2>&1); then
        # A rootless pod goes without the files that it may not read.
        ! echo "$_errors" | grep -vE 'Permission denied|not permitted' || fail "cannot copy $2: $_errors"
    fi
    chmod "$3" $_new
    mv $_new "$1"
}

mkdir -p /data/.devcontainer
make_host_key
/bin/sh $_files/migrated.sh /data
find_account "$_user" || _account_home= _shell=

_image_home=/etc/skel
[ "$_account_home" = / ] || [ ! -d "$_account_home" ] || _image_home=$_account_home
[ -z "$_home_volume" ] || seed "$_home_volume" "$_image_home" 700
[ -z "$_workspaces_volume" ] || seed "$_workspaces_volume" /workspaces 755

# A rootless pod cannot write to /etc, so this is mounted there.
if [ -n "$_rootless" ]; then
    _uid=$(id -u) _gid=$(id -g)
    {
        account_line "$_user" "$_uid" "$_gid" "$_home" "$_shell"
        grep -v -e "^$_user:" -e "^[^:]*:[^:]*:$_uid:" /etc/passwd || true
    } >$_run/passwd
fi

cat $_key.pub >/dev/termination-log
