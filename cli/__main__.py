from upkeep.cli.main import main

main()
