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
