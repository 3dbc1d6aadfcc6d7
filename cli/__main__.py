def start() -> None:
    """Typer deals with Ctrl-C only once it is imported."""
    try:
        from upkeep.cli.main import main

        main()
    except KeyboardInterrupt:
        raise SystemExit(130) from None


if __name__ == "__main__":
    start()
