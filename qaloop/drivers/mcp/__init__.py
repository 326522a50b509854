"""A native app that serves `ui_*` tools over MCP."""
