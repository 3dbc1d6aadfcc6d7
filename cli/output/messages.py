"""Prints plain messages. Unlike `terminal`, this is quick to import."""

import typer


def say(text: str) -> None:
    """Prints a message on stderr, which leaves stdout to what a script would read."""
    typer.echo("\n".join(map(printable, text.expandtabs().splitlines())), err=True)


def printable(text: str) -> str:
    """Escapes line breaks, terminal control codes and invisible characters."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)
