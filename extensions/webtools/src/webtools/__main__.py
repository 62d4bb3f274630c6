from webtools.frontends.cli import main

main()
