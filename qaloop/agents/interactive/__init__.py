"""`/qa-loop`: an agent that is already running does the model rounds, through `qaloop mcp --rounds`."""
