from _fewop_command import main

main()
