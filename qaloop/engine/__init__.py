"""The only code that runs a flow or a walker on an app, and gives a verdict."""
