"""`[sandbox]`: what the app and its commands may reach."""

from qaloop.core.config.app import Names
from qaloop.core.record import Record


class SandboxConfig(Record):
    contain: bool = True
    """Whether to use bubblewrap where it works."""
    subreaper: bool = True
    """Whether to adopt orphans, on Linux. Without it they are found by their marks, as on macOS."""
    read: Names = ()
    """Beyond the system, toolchains and the paths that the app's commands name."""
    network: bool = False
