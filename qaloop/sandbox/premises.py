"""The names under which release 0.1 offered `app_control` to drivers."""

from qaloop.sandbox.app_control import AppControl as Premises
from qaloop.sandbox.app_control import NativeAppDriver as Resident

__all__ = ["Premises", "Resident"]
