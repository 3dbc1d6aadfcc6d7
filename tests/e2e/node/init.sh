#!/bin/bash
# Process 1 of the node: furnishes the new namespaces, then runs a command in them.
# When it exits, the kernel ends every other process and drops the mounts and the network.
set -euo pipefail
[ $$ = 1 ] || { echo "This would change the machine's own mounts. Run: make e2e" >&2; exit 1; }
folder=$1 name=$2 ip=$3 service_range=$4
shift 4

own_folders() {
  mount -t tmpfs -o mode=755 tmpfs /run
  for path in /var/lib /var/log; do
    mkdir -p "$folder$path"
    mount --bind "$folder$path" $path
  done
  # It is often a link into /run, which is now empty.
  local resolver
  resolver=$(realpath -m /etc/resolv.conf)
  if [[ $resolver = /run/* ]]; then install -D /dev/null "$resolver"; fi
  printf 'nameserver %s\nsearch cluster.local\n' "$ip" >"$folder/resolv.conf"
  mount --bind "$folder/resolv.conf" "$resolver"
}

# Mounted afresh, each hierarchy has the node's cgroup for its root.
own_cgroups() {
  local root=/sys/fs/cgroup kind
  kind=$(stat -f -c %T $root)
  umount --lazy /sys
  mount -t sysfs sysfs /sys
  mount -o remount,bind,ro /sys
  if [ "$kind" = cgroup2fs ]; then
    mount -t cgroup2 cgroup2 $root
    # The kubelet can hand controllers down only from a cgroup without processes.
    mkdir $root/init
    echo $$ >$root/init/cgroup.procs
    return
  fi
  mount -t tmpfs -o mode=755 tmpfs $root
  while IFS=: read -r _ controllers _; do
    case $controllers in
      "") mount --mkdir -t cgroup2 cgroup2 $root/unified ;;
      name=*) mount --mkdir -t cgroup -o "none,$controllers" cgroup "$root/${controllers#name=}" ;;
      *) mount --mkdir -t cgroup -o "$controllers" cgroup "$root/$controllers" ;;
    esac
  done </proc/self/cgroup
}

# Only the network's settings belong to a namespace. The kubelet insists on writing some others, and gets copies.
shield_sysctls() {
  for path in /proc/sys/* /proc/sys/net/netfilter/nf_conntrack_max; do
    if [ "$path" != /proc/sys/net ] && [ -e "$path" ]; then mount --bind -o ro "$path" "$path"; fi
  done
  for path in /proc/sys/{vm/{overcommit_memory,panic_on_oom},kernel/{panic,panic_on_oops,keys/root_max{keys,bytes}}}; do
    cat "$path" >"$folder/sysctl.${path##*/}"
    mount --bind "$folder/sysctl.${path##*/}" "$path"
  done
}

# No link leads out and there is no default route.
own_network() {
  hostname "$name"
  ip link set lo up
  ip link add node0 up type bridge # Not every kernel has dummy devices.
  ip address add "$ip/32" dev node0
  ip route add "$service_range" dev node0 src "$ip"
  echo 1 >/proc/sys/net/ipv4/ip_forward
  echo 1 >/proc/sys/net/bridge/bridge-nf-call-iptables
  echo 40000 60999 >/proc/sys/net/ipv4/ip_local_port_range # Above the node ports.
}

own_folders
own_cgroups
shield_sysctls
own_network
# Pods' volumes need propagation. The mounts were made private first, so none of it reaches the machine.
mount --make-rshared /

# Not `exec`: the shell stays to reap orphans.
"$@"
exit
