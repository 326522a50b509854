"""The programs, Debian packages and Python extras that native apps' drivers need."""

import os
import shutil
from collections.abc import Collection
from importlib.util import find_spec

from qaloop.core.errors import CannotRun
from qaloop.process.programs import run_program

PACKAGES = {
    "bus": {"dbus-daemon": "dbus-daemon"},
    "accessibility": {
        "at-spi-bus-launcher": "at-spi2-core",
        "at-spi2-registryd": "at-spi2-core",
        "gsettings": "libglib2.0-bin",
        "gdbus": "libglib2.0-bin",
    },
    "x11": {"Xvfb": "xvfb", "xdotool": "xdotool", "openbox": "openbox"},
    "wayland": {
        "mutter": "mutter libgl1-mesa-dri",
        "pipewire": "pipewire gstreamer1.0-pipewire",
        "wireplumber": "wireplumber",
        "gst-launch-1.0": "gstreamer1.0-tools gstreamer1.0-plugins-base gstreamer1.0-plugins-good",
    },
}
GSTREAMER_PLUGINS = {
    "pipewiresrc": "gstreamer1.0-pipewire",
    "videoconvert": "gstreamer1.0-plugins-base",
    "pngenc": "gstreamer1.0-plugins-good",
}
OFF_THE_PATH = ("/usr/libexec", "/usr/lib/at-spi2-core", "/usr/lib", "/usr/libexec/at-spi2")


def program(name: str) -> str | None:
    return shutil.which(name, path=os.pathsep.join([*os.get_exec_path(), *OFF_THE_PATH]))


def missing_packages(parts: Collection[str]) -> list[str]:
    lacking = [package for part in parts for name, package in PACKAGES[part].items() if not program(name)]
    if "wayland" in parts and (inspector := program("gst-inspect-1.0")):
        for plugin, package in GSTREAMER_PLUGINS.items():
            if run_program([inspector, plugin]).exit_code:
                lacking.append(package)
    return list(dict.fromkeys(" ".join(lacking).split()))


def require_extra(module: str) -> None:
    if not find_spec(module):
        raise CannotRun(f'This driver needs {module}. Install the extra: `uv tool install ".[desktop]"`.')
