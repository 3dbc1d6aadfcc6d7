# Usage: read.sh PATH REF URL [SECRET_NAME]
# Clones the repository, and gives its devcontainer.json as the termination message. PATH and REF may be empty.
set -eu
. /etc/devcontainer/files/base.sh
. $_files/git.sh
_path=$1 _ref=$2 && shift 2

pack() {
    python3 -m upkeep.components.apps.devcontainer.devcontainer_json /tmp/clone /dev/termination-log ${_path:+"$_path"}
}

use_git "$@"
clone "$1" /tmp/clone "$_ref" --filter=blob:none --sparse
with_credentials -C /tmp/clone sparse-checkout set --no-cone -- /.devcontainer.json '/.devcontainer/**' ${_path:+"/$_path"}
! pack || exit 0
# The file may be a link, or its path spelt in another way.
with_credentials -C /tmp/clone sparse-checkout disable
pack
