# Obtains a program that the image lacks. The other scripts source this one.

# need PROGRAM PACKAGE [RPM_PACKAGE]
need() {
    has "$1" && return
    echo "Installing $2, since the image has no $1" >&2
    if has apt-get; then
        apt-get -qq update && DEBIAN_FRONTEND=noninteractive apt-get -qqy --no-install-recommends install "$2" ca-certificates
    elif has apk; then
        apk add --no-cache "$2"
    elif has zypper; then
        zypper --non-interactive install "${3:-$2}"
    elif manager=$(command -v dnf || command -v microdnf || command -v yum); then
        "$manager" install -y "${3:-$2}"
    else
        fail "the image has no $1, and no package manager to install it; use an image with $2"
    fi || true
    has "$1" || fail "the image has no $1, and installing $2 failed; see the pod's log"
}

has() {
    locate "$1" >/dev/null
}

locate() {
    (PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin && command -v "$1")
}

# The termination message reaches the object's status.
fail() {
    echo "$1" >&2
    echo "$1" >/dev/termination-log
    exit 1
}
