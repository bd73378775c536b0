from koshima.cli import main

main()
