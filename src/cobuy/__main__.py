from cobuy.cli import main

main()
