from subagent_hud.cli import main

main()
