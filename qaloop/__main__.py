from qaloop.cli.main import main

main()
