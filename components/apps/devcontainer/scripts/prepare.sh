# Runs in the workspace's image before the home is mounted. Its termination message is the host key.
set -eu
. /etc/devcontainer/files/base.sh

mkdir -p /data/.devcontainer
make_host_key
find_account "$_user" || _account_home= _shell=

# Only a finished copy gets the home's name.
if [ -n "$_home_volume" ] && { [ ! -e "$_home_volume" ] || rmdir "$_home_volume" 2>/dev/null; }; then
    _seed=/etc/skel
    [ "$_account_home" = / ] || [ ! -d "$_account_home" ] || _seed=$_account_home
    [ ! -e "$_home_volume.new" ] || { chmod -R u+w "$_home_volume.new" && rm -r "$_home_volume.new"; }
    mkdir "$_home_volume.new"
    if [ -d "$_seed" ] && ! _errors=$(LC_ALL=C cp -a "$_seed/." "$_home_volume.new" 2>&1); then
        # A rootless pod goes without the files that it may not read.
        ! echo "$_errors" | grep -vE 'Permission denied|not permitted' || fail "cannot copy $_seed: $_errors"
    fi
    chmod 700 "$_home_volume.new"
    mv "$_home_volume.new" "$_home_volume"
fi

# A rootless pod cannot write to /etc, so this is mounted there.
if [ -n "$_rootless" ]; then
    _uid=$(id -u) _gid=$(id -g)
    {
        account_line "$_user" "$_uid" "$_gid" "$_home" "$_shell"
        grep -v -e "^$_user:" -e "^[^:]*:[^:]*:$_uid:" /etc/passwd || true
    } >$_run/passwd
fi

cat $_key.pub >/dev/termination-log
