"""The process that runs a sandbox's commands, and ends them even if the round that asked for them dies."""
