"""Addresses in an app whose pages may be files, in a folder that differs from one sandbox to the next."""

from urllib.parse import urldefrag, urljoin

from qaloop.core.urls import relative_to


def as_told(url: str, first: str) -> str:
    """`/` is the page that the app opens with."""
    (page, fragment), start = urldefrag(url), urldefrag(first).url
    if page == start:
        return f"/#{fragment}" if fragment else "/"
    folder = start.rpartition("/")[0]
    return (
        url.removeprefix(folder)
        if url.startswith(f"{folder}/") and _is_a_file(first)
        else relative_to(first, url)
    )


def in_full(address: str, first: str) -> str:
    if address == "/" or address.startswith("/#"):
        return urldefrag(first).url + address[1:]
    return urljoin(first, address.lstrip("/") if _is_a_file(first) else address)


def _is_a_file(url: str) -> bool:
    return url.startswith("file:")
