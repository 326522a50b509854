"""What an explorer has beyond the `ui_*` tools, and what watches over its use of those."""
