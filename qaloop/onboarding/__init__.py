"""Getting a project to its first night: `init` writes the config, and `doctor` proves it."""
