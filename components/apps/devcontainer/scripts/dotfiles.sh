# Installs the dotfiles once in each home: by the repository's own script, or else by linking its dot files.
set -eu
_source=/data/.devcontainer/dotfiles _done=$HOME/.dotfiles-installed
[ ! -e "$_done" ] || exit 0
[ -d $_source ] || { cat $_source.log && exit 1; }
# A copy that failed to install gives way to a later commit. The user's own folder of that name stays.
if [ -e "$HOME/dotfiles/.git/from-upkeep" ] && [ "$(cat $_source/.git/packed-refs)" != "$(cat "$HOME/dotfiles/.git/packed-refs")" ]; then
    mv "$HOME/dotfiles" "$(mktemp -d "$HOME/dotfiles.before.XXXXXX")"
fi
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

# link PATH. A folder such as .ssh or .config may already hold other things, and no file of the user's is lost.
link() {
    if [ -d "$1" ] && [ -d "$HOME/$1" ] && [ ! -L "$HOME/$1" ]; then
        for _entry in "$1"/* "$1"/.[!.]*; do [ ! -e "$_entry" ] || link "$_entry"; done
    else
        [ ! -e "$HOME/$1" ] || [ -L "$HOME/$1" ] || mv "$HOME/$1" "$HOME/$1.before-dotfiles"
        ln -sfn "$PWD/$1" "$HOME/$1"
    fi
}
for _file in .[!.]*; do
    case $_file in .git | .github | .gitmodules | '.[!.]*') ;; *) link "$_file" ;; esac
done
: >"$_done"
