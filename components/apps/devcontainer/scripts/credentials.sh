# A git credential helper. Hosts that take a token as the password accept any user name.
cd /etc/devcontainer/git || exit
printf 'username=%s\npassword=%s\n' "$(cat username 2>/dev/null || echo git)" "$(cat password)"
