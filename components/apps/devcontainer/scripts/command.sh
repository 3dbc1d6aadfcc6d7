# Usage: command.sh COMMAND...
# Runs the spec's command with `containerEnv`.
. /etc/devcontainer/files/base.sh
find_account "$_command_user" && export HOME="$_account_home" USER="$_command_user" LOGNAME="$_command_user"
container_env
exec "$@"
