"""Hands memory that this process has freed back to the system."""

import ctypes


def release_freed_memory() -> None:
    """glibc would keep it for as long as the process lives. Other C libraries have no such call."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
