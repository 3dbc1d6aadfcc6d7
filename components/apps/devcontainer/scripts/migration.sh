# Usage: sh -c SCRIPT upkeep-copy DATA SCRATCH USER WORKSPACES [MOUNT...]
# Runs in a pod whose home and /workspaces are not on the volume. It starts a process that copies them to DATA, and
# then follows each change until the pod ends. It prints `copying`, `copied`, or `failed` and the cause.
# Each MOUNT is a folder that outlasts the pod, or that the next pod gets anyway.
set -eu
export LC_ALL=C
_staging=$1/.devcontainer/copied _scratch=$2 _user=$3 _workspaces=$4
shift 4
_newline='
'
_mounts=$(printf '%s\n' "$@")

report() {
    printf '%s\n' "$*" >"$_scratch/status.new"
    mv "$_scratch/status.new" "$_scratch/status"
}

fail() {
    echo "$*" >&2
    exit 1
}

# despite_removals COMMAND... lets the command fail for files that the user has removed or replaced meanwhile.
despite_removals() {
    ! "$@" 2>"$_scratch/said" || return 0
    [ -s "$_scratch/said" ] || fail "$1 was killed"
    ! grep -Ev 'No such file or directory|Not a directory|replaced while being copied' "$_scratch/said" >&2 || exit 1
}

# is_mounted PATH tells whether the path is in one of the mounts.
is_mounted() {
    printf '%s\n' "$_mounts" | while IFS= read -r _mount; do
        case $1/ in "${_mount%/}"/*) [ -z "$_mount" ] || echo yes ;; esac
    done | grep -q yes
}

# left_out prints the paths below the current folder that are not copied.
left_out() {
    # It holds the container's secret variables, and each start writes it anew.
    echo ./.ssh/environment
    printf '%s\n' "$_mounts" | while IFS= read -r _mount; do
        case $_mount in "$PWD"/*) printf '.%s\n' "${_mount#"$PWD"}" ;; esac
    done
}

# list FORMAT prints a sorted line for each entry of the current folder. `//n` stands for a newline in a name.
list() {
    _format=$1
    set -- -type s
    sed 's/[][*?\\]/\\&/g' "$_scratch/left-out" >"$_scratch/patterns"
    while IFS= read -r _pattern; do set -- "$@" -o -path "$_pattern"; done <"$_scratch/patterns"
    despite_removals find . \( "$@" \) -prune -o -exec stat -c "$_format//" {} + >"$_scratch/found"
    sed -e :join -e '\|//$|!{N;s|\n|//n|;bjoin' -e '}' -e 's|//$||' "$_scratch/found" >"$_scratch/joined"
    sort "$_scratch/joined"
}

# lines_only_in FILE OTHER. Not every BusyBox has comm.
lines_only_in() {
    sort "$1" "$2" "$2" >"$_scratch/both"
    uniq -u "$_scratch/both"
}

# decode NAME sets _path to a name that `list` printed.
decode() {
    _path=$1
    while [ "$_path" != "${_path#*//n}" ]; do _path=${_path%%//n*}$_newline${_path#*//n}; done
}

# copy_folder PATH gives the copy that folder, without its contents.
copy_folder() {
    if [ -L "$_copy/$1" ] || [ ! -d "$_copy/$1" ]; then
        [ "$1" = . ] || rm -f "$_copy/$1"
        mkdir -p "$_copy/$1"
    fi
    _found=$(stat -c '%u:%g %a' "$1" 2>/dev/null) || return 0
    [ "$_uid" != 0 ] || chown "${_found% *}" "$_copy/$1"
    chmod "${_found#* }" "$_copy/$1"
    [ -w "$_copy/$1" ] || chmod u+w "$_copy/$1"
}

# copy_files [PATH...] copies files of one folder. Each is put in place only when whole, since the pod may end now.
copy_files() {
    [ $# -gt 0 ] || return 0
    _folder=$_copy/${1%/*}
    mkdir -p "$_staging/files"
    despite_removals cp -a "$@" "$_staging/files/"
    for _file in "$@"; do
        shift
        _name=${_file##*/}
        [ -e "$_staging/files/$_name" ] || [ -L "$_staging/files/$_name" ] || continue
        [ ! -d "$_folder/$_name" ] || rm -rf "${_folder:?}/$_name"
        set -- "$@" "$_staging/files/$_name"
    done
    [ $# = 0 ] || mv -f "$@" "$_folder/"
}

# copy_entries copies those that it reads, as mode and name. Files go in batches, since a process costs more than a file.
copy_entries() {
    while IFS= read -r _line; do
        decode "${_line#* }"
        if [ $# -gt 0 ] && { [ $# = 100 ] || [ "${1%/*}" != "${_path%/*}" ]; }; then
            copy_files "$@"
            set --
        fi
        case $_line in
            d*) copy_folder "$_path" ;;
            *) set -- "$@" "$_path" ;;
        esac
    done
    copy_files "$@"
}

# copy_tree PATH copies a folder with as few processes as the paths that are left out allow.
copy_tree() {
    copy_folder "$1"
    for _entry in "$1"/* "$1"/.[!.]* "$1"/..?*; do
        [ -e "$_entry" ] || [ -L "$_entry" ] || continue
        _way=whole
        while IFS= read -r _left; do
            case $_left in
                "$_entry") _way=none && break ;;
                "$_entry"/*) [ -L "$_entry" ] || _way=parts ;;
            esac
        done <"$_scratch/left-out"
        case $_way in
            whole) despite_removals cp -a "$_entry" "$_copy/$1/" ;;
            parts) copy_tree "$_entry" ;;
        esac
    done
}

# check_room LISTING fails before the copy would fill the volume, which the user is working on.
check_room() {
    _needed=0
    _counted=
    while read -r _inode _blocks _rest; do
        # Hard links are next to each other in the listing.
        [ "$_inode" = "$_counted" ] || _needed=$((_needed + _blocks))
        _counted=$_inode
    done <"$1"
    _needed=$((_needed / 2048 + 1))
    _free=$(($(stat -f -c '%a * %S' "$_staging") / 1048576))
    [ $_needed -le $_free ] || fail "$PWD needs $_needed MiB, and the volume has $_free MiB free"
}

remove() {
    [ ! -e "$1" ] || chmod -R u+w "$1" 2>/dev/null || true
    rm -rf "$1"
}

# copy_all NAME LISTING makes the first copy. It gets its name only once it is complete.
copy_all() {
    _has_changes=yes
    report copying
    _copy=$_staging/$1.new
    remove "$_copy"
    check_room "$2"
    copy_tree .
    [ "$_uid" = 0 ] || find "$_copy" -type d ! -perm -200 -exec chmod u+w {} +
    # This one is of an earlier container, whose files are nowhere else.
    [ ! -e "$_staging/$1" ] || mv "$_staging/$1" "$(mktemp -d "$_staging/../../$1.before-upgrade.XXXXXX")"
    mv "$_copy" "$_staging/$1"
}

# copy_changes NAME LISTING LAST_LISTING
copy_changes() {
    _copy=$_staging/$1
    lines_only_in "$2" "$3" >"$_scratch/differing"
    [ -s "$_scratch/differing" ] || return 0
    _has_changes=yes
    report copying
    # By name, so that a folder comes before what it holds.
    cut -d ' ' -f 3,6- "$_scratch/differing" | sort -k 2 >"$_scratch/changed"
    cut -d ' ' -f 6- "$2" >"$_scratch/names"
    (
        cd "$_copy"
        list %n
    ) >"$_scratch/copied-names"
    lines_only_in "$_scratch/copied-names" "$_scratch/names" >"$_scratch/removed"
    copy_entries <"$_scratch/changed"
    # Last, so that a renamed file is in the copy at every moment.
    while IFS= read -r _line; do
        decode "$_line"
        went_with_folder "$_path" || rm -rf "${_copy:?}/$_path"
    done <"$_scratch/removed"
}

# went_with_folder PATH tells whether one of the path's folders in the copy is gone, or is now a file or a link.
went_with_folder() {
    _parent=${1%/*}
    while [ "$_parent" != . ]; do
        [ -d "$_copy/$_parent" ] && [ ! -L "$_copy/$_parent" ] || return 0
        _parent=${_parent%/*}
    done
    return 1
}

# update NAME FOLDER brings one copy up to date.
update() {
    [ -d "$2" ] || return 0
    cd -P "$2"
    [ "$PWD" != / ] && ! is_mounted "$PWD" || return 0
    left_out >"$_scratch/left-out"
    _from=$(date +%s)
    list '%i %b %A %s %Z %n' >"$_scratch/listing"
    _until=$(date +%s)
    _has_changes=
    if [ -d "$_staging/$1" ] && [ -f "$_scratch/$1.listing" ]; then
        copy_changes "$1" "$_scratch/listing" "$_scratch/$1.listing"
    else
        copy_all "$1" "$_scratch/listing"
    fi
    # A change may be missed for as long as a round takes, so a slow round counts only if it finds none.
    [ -z "$_has_changes" ] || [ $(($(date +%s) - _from)) -le 2 ] || _is_behind=yes
    # Times are in seconds. What changed during the listing may change again unseen, so it is copied once more.
    _recent=$(seq -s '|' $((_from - 1)) "$_until")
    sed -E "/^([^ ]+ ){4}($_recent) /d" "$_scratch/listing" >"$_scratch/listing.new"
    mv "$_scratch/listing.new" "$_scratch/$1.listing"
}

follow() {
    for _program in cp cut find seq sort stat uniq; do
        command -v $_program >/dev/null || fail "the container has no $_program; install it there"
    done
    mkdir -p "$_staging"
    chmod 700 "$_staging"
    remove "$_staging/files"
    _uid=$(id -u)
    _home=$(grep "^$_user:" /etc/passwd | cut -d : -f 6)
    while :; do
        _is_behind=
        update home "$_home"
        update workspaces "$_workspaces"
        [ -n "$_is_behind" ] || report copied
        sleep 0.2 2>/dev/null || sleep 1
    done
}

run() {
    trap '' HUP
    set +e
    (
        set -e
        follow
    ) 2>"$_scratch/errors"
    for _unfinished in files home.new workspaces.new; do remove "$_staging/$_unfinished"; done
    report "failed $(tail -n 3 "$_scratch/errors")"
    # Until this process ends, each caller gets the cause and starts no other copy.
    sleep 8
}

is_running() {
    [ -f "$_scratch/pid" ] && grep -qs upkeep-copy "/proc/$(cat "$_scratch/pid")/cmdline"
}

[ -d "$_scratch" ] || mkdir -m 700 "$_scratch"
[ -O "$_scratch" ] && [ ! -L "$_scratch" ] || fail "$_scratch is someone else's; remove it"
if ! is_running; then
    report copying
    (
        exec </dev/null >/dev/null 2>&1
        run
    ) &
    echo $! >"$_scratch/pid"
fi
for _attempt in $(seq 20); do
    _status=$(cat "$_scratch/status")
    [ "$_status" = copying ] || break
    sleep 0.1 2>/dev/null || break
done
printf '%s\n' "$_status"
