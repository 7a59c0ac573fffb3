from subagentd.cli import main

main()
