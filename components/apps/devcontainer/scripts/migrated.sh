# Usage: migrated.sh DATA
# Puts in place the home and /workspaces that migration.sh copied from the last pod.
set -eu
_staging=$1/.devcontainer/copied
[ -d "$_staging" ] || exit 0

for _name in home workspaces; do
    [ -d "$_staging/$_name" ] || continue
    if [ -e "$1/$_name" ] || [ -L "$1/$_name" ]; then
        rmdir "$1/$_name" 2>/dev/null || mv "$1/$_name" "$(mktemp -d "$1/$_name.before-upgrade.XXXXXX")"
    fi
    mv "$_staging/$_name" "$1/$_name"
done
# What an interrupted copy has left must not stop the workspace.
chmod -R u+w "$_staging" 2>/dev/null || true
rm -rf "$_staging" || true
