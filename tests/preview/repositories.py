"""Git repositories for previews to compare."""

import subprocess


def git(folder, *arguments):
    author = ("-c", "user.name=A test", "-c", "user.email=test@example.com", "-c", "commit.gpgSign=false")
    return subprocess.run(["git", *author, *arguments], cwd=folder, check=True, capture_output=True, text=True).stdout


def commit(folder):
    """Commits every file, in a new repository if need be, and returns the commit."""
    if not (folder / ".git").exists():
        git(folder, "init", "--initial-branch=main")
        (folder / ".git" / "info" / "exclude").write_text(".venv\n__pycache__\n")
    git(folder, "add", "--all")
    git(folder, "commit", "--allow-empty", "--message=A change")
    return git(folder, "rev-parse", "HEAD").strip()
