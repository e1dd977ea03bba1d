from navtropy.cli import main

main()
