"""A whole driver for any app that offers a tree. Each kind of app adds only a `Surface`."""
