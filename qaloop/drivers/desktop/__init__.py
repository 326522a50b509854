"""Any native app, through the system's accessibility tree."""
