# Prints the authorized keys. sshd runs it at each login, so a change needs no restart.
for file in /etc/devcontainer/files/authorized_keys /etc/devcontainer/keys/*; do
    [ ! -f "$file" ] || printf '%s\n' "$(cat "$file")"
done
