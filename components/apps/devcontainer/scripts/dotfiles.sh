# Installs the dotfiles once in each home: by the repository's own script, or else by linking its dot files.
set -eu
_source=/data/.devcontainer/dotfiles _done=$HOME/.dotfiles-installed
[ ! -e "$_done" ] || exit 0
[ -d $_source ] || { cat $_source.log && exit 1; }
if [ ! -e "$HOME/dotfiles" ]; then
    rm -rf "$HOME/dotfiles.new"
    cp -R $_source "$HOME/dotfiles.new"
    mv "$HOME/dotfiles.new" "$HOME/dotfiles"
fi
cd "$HOME/dotfiles"

for _script in install.sh install bootstrap.sh bootstrap script/bootstrap setup.sh setup script/setup; do
    [ -f $_script ] || continue
    chmod +x $_script
    ./$_script
    : >"$_done"
    exit
done
for _file in .[!.]*; do
    case $_file in .git | .github | .gitmodules | '.[!.]*') continue ;; esac
    _target=$HOME/$_file
    if [ -d "$_target" ] && [ ! -L "$_target" ]; then
        # A folder such as .ssh or .config already holds other things.
        cp -R "$_file/." "$_target"
    else
        [ ! -f "$_target" ] || [ -L "$_target" ] || mv "$_target" "$_target.before-dotfiles"
        ln -sfn "$PWD/$_file" "$_target"
    fi
done
: >"$_done"
