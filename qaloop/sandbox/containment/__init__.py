"""What a sandbox's commands can see and change."""
