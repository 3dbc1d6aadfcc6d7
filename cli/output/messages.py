"""Plain lines for a person. Unlike `terminal`, this is quick to import."""

import typer


def say(text: str) -> None:
    """Report progress on stderr, which leaves stdout to what a script would read."""
    typer.echo("\n".join(map(printable, text.expandtabs().splitlines())), err=True)


def printable(text: str) -> str:
    """With line breaks, a terminal's escape codes and invisible characters spelt out."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)
