from wagwalsh_service.cli import main

main()
