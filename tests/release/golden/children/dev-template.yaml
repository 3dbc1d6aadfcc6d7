apiVersion: v1
kind: Service
metadata:
  annotations: {upkeep.dev/owner: DevcontainerApp/dev-template, upkeep.dev/rendering: c3d68b737c966fec5545770520919eb2}
  labels: {app: dev-template, app.kubernetes.io/managed-by: upkeep, devstar-resource-type: devstar-devcontainer, team: tools}
  name: dev-template
  namespace: default
spec:
  ports:
  - {name: ssh, port: 22, protocol: TCP, targetPort: 22}
  selector: {app: dev-template, devstar-resource-type: devstar-devcontainer}
  type: NodePort
---
apiVersion: v1
data:
  clone.sh: |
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
  credentials.sh: |
    # A git credential helper. Hosts that take a token as the password accept any user name.
    cd /etc/devcontainer/git || exit
    printf 'username=%s\npassword=%s\n' "$(cat username 2>/dev/null || echo git)" "$(cat password)"
  environment.sh: |
    # Hands the container's variables to SSH sessions, which sshd starts without them.
    set -eu
    umask 077
    unset HOME LOGNAME OLDPWD PWD SHELL SHLVL TERM USER
    mkdir -p ~root/.ssh /etc/profile.d

    # sshd reads this for every session, but its format has no room for a value of several lines.
    for _name in $(env | sed -n 's/^\([A-Za-z_][A-Za-z0-9_]*\)=.*/\1/p'); do
        eval "_value=\${$_name-} _set=\${$_name+yes}"
        case $_value in
            *'
    '*) ;;
            *) [ -z "$_set" ] || printf '%s=%s\n' "$_name" "$_value" ;;
        esac
    done >~root/.ssh/environment

    # A login shell gets those too, and gets back the PATH that /etc/profile resets.
    {
        export -p
        echo '[ "$PWD" != "$HOME" ] || cd /data/workspace'
    } >/etc/profile.d/00-devcontainer.sh
  keys.sh: |
    # Prints the authorized keys. sshd runs it at each login, so a change needs no restart.
    for file in /etc/devcontainer/files/authorized_keys /etc/devcontainer/keys/*; do
        [ ! -f "$file" ] || printf '%s\n' "$(cat "$file")"
    done
  packages.sh: |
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
  start.sh: |
    # Usage: start.sh PORT [COMMAND...]
    # Runs sshd, and the command beside it.
    set -eu
    . /etc/devcontainer/files/packages.sh

    need sshd openssh-server
    /bin/sh /etc/devcontainer/files/environment.sh
    mkdir -p /data/workspace /data/.devcontainer /run/sshd /var/empty /var/log
    # Where this file is missing, every login begins with a complaint.
    touch /var/log/lastlog

    _key=/data/.devcontainer/ssh_host_ed25519_key
    if [ ! -s $_key ]; then
        rm -f $_key.new
        ssh-keygen -q -t ed25519 -N '' -f $_key.new
        mv $_key.new.pub $_key.pub
        mv $_key.new $_key
    fi
    chmod 600 $_key

    # Without PAM, sshd refuses even a key for a locked account. `*` matches no password either.
    if grep -qs '^root:!' /etc/shadow; then
        sed -i 's/^root:![^:]*/root:*/' /etc/shadow
    fi

    # The image's own configuration is not read, since it may allow passwords or keys of its own.
    cat >/etc/devcontainer/sshd_config <<CONFIG
    Port $1
    HostKey $_key
    PidFile none
    AllowUsers root
    PermitRootLogin prohibit-password
    AuthenticationMethods publickey
    PasswordAuthentication no
    AuthorizedKeysFile none
    AuthorizedKeysCommand /bin/sh /etc/devcontainer/files/keys.sh
    AuthorizedKeysCommandUser root
    PermitUserEnvironment yes
    ClientAliveInterval 60
    Subsystem sftp internal-sftp
    CONFIG
    shift

    if [ $# -gt 0 ]; then
        # Restarting the container for sshd's sake would end the command too.
        while :; do "$(locate sshd)" -D -e -f /etc/devcontainer/sshd_config || sleep 1; done &
        "$@" &
    else
        "$(locate sshd)" -D -e -f /etc/devcontainer/sshd_config &
    fi
    # As process 1, a command such as `sleep` would ignore the signal to stop and reap no orphans.
    trap 'kill $!; wait $! || true; exit 0' TERM
    wait $!
kind: ConfigMap
metadata:
  annotations: {upkeep.dev/owner: DevcontainerApp/dev-template, upkeep.dev/rendering: 07cc54dd396dc469b46c12fb395e53d8}
  labels: {app: dev-template, app.kubernetes.io/managed-by: upkeep, devstar-resource-type: devstar-devcontainer, team: tools}
  name: dev-template-devcontainer
  namespace: default
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations: {upkeep.dev/owner: DevcontainerApp/dev-template, upkeep.dev/rendering: 51ab208e7152d0ce9c2c6858ec204915}
  labels: {app: dev-template, app.kubernetes.io/managed-by: upkeep, devstar-resource-type: devstar-devcontainer, team: tools}
  name: pvc-devcontainer-dev-template-0
  namespace: default
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 10Gi}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  annotations: {upkeep.dev/mounts: '[{"mountPath": "/data", "name": "pvc-devcontainer"}]', upkeep.dev/owner: DevcontainerApp/dev-template,
    upkeep.dev/rendering: e827ab7a691baab4d9001bd838ec26a5}
  labels: {app: dev-template, app.kubernetes.io/managed-by: upkeep, devstar-resource-type: devstar-devcontainer, team: tools}
  name: dev-template
  namespace: default
spec:
  podManagementPolicy: Parallel
  replicas: 1
  selector:
    matchLabels: {app: dev-template, devstar-resource-type: devstar-devcontainer}
  serviceName: dev-template
  template:
    metadata:
      annotations: {example.com/scrape: 'false'}
      labels: {app: dev-template, devstar-resource-type: devstar-devcontainer, team: tools}
    spec:
      containers:
      - args: ['22']
        command: [/bin/sh, /etc/devcontainer/files/start.sh]
        image: devbox:1
        imagePullPolicy: IfNotPresent
        name: devcontainer
        ports:
        - {containerPort: 22, protocol: TCP}
        readinessProbe:
          tcpSocket: {port: 22}
        resources:
          limits: {example.com/gpu: '1'}
        securityContext:
          capabilities:
            add: [AUDIT_WRITE, SYS_CHROOT]
          runAsUser: 0
        startupProbe:
          failureThreshold: 600
          periodSeconds: 1
          tcpSocket: {port: 22}
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - {mountPath: /data, name: pvc-devcontainer}
        - {mountPath: /etc/devcontainer/files, name: files, readOnly: true}
        - {mountPath: /root, name: pvc-devcontainer, subPath: home}
      enableServiceLinks: false
      volumes:
      - configMap: {name: dev-template-devcontainer}
        name: files
  volumeClaimTemplates:
  - metadata: {name: pvc-devcontainer}
    spec:
      accessModes: [ReadWriteOnce]
      resources:
        requests: {storage: 10Gi}
