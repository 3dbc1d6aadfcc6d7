def start() -> None:
    """Imports and runs the command. Typer handles Ctrl-C only once it is imported."""
    try:
        from upkeep.cli.main import main

        main()
    except KeyboardInterrupt:
        raise SystemExit(130) from None


if __name__ == "__main__":
    start()
