"""`[sandbox]`: what the app and its commands may reach."""

from qaloop.core.config.app import Names
from qaloop.core.record import Record


class SandboxConfig(Record):
    contain: bool = True
    """Whether to use bubblewrap where it works."""
    read: Names = ()
    """Beyond the system, toolchains and the paths that the app's commands name."""
    network: bool = False
