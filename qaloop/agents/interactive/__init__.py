"""`/qa-loop`: an agent that is already running borrows each round's brief and tools."""
