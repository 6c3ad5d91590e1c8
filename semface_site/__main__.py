from semface_site.cli import main

main()
