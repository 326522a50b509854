"""Apps that are served as plain files: Cargo with Trunk, and static sites."""

import re
import shlex
from pathlib import Path

from qaloop.onboarding.stacks.part import AppPart, path_in, run_in, text_of

_SITE_FOLDERS = (".", "public", "site", "www", "html", "src", "docs")


def recognise_trunk(root: Path, folder: str) -> AppPart | None:
    place = root / folder
    manifest, page = text_of(place / "Cargo.toml"), text_of(place / "index.html")
    uses_trunk = (
        (place / "Trunk.toml").exists()
        or "data-trunk" in page
        or (page and re.search("wasm|yew|leptos", manifest))
    )
    if not (manifest and uses_trunk):
        return None
    output = re.search(r"""(?m)^dist\s*=\s*["']([^"']+)""", text_of(place / "Trunk.toml"))
    return AppPart(
        stack="Cargo with Trunk",
        folder=folder,
        start=_file_server(path_in(folder, output[1] if output else "dist")),
        gate="cargo",
        is_front_end=True,
        setup=run_in(
            folder, "cargo fetch && trunk build"
        ),  # Trunk downloads its own tools as it first builds.
        build=run_in(folder, "trunk build --offline"),
        cache=(path_in(folder, "target"), "~/.cargo/registry", "~/.cache/trunk"),
        test=run_in(folder, "cargo test --offline"),
        tests=(path_in(folder, "tests/**"),),
    )


def recognise_site(root: Path) -> AppPart | None:
    if not (folder := next((each for each in _SITE_FOLDERS if (root / each / "index.html").is_file()), None)):
        return None
    return AppPart(
        stack="a static site", folder=folder, start=_file_server(folder), gate="static", tests=("tests/**",)
    )


def _file_server(folder: str) -> str:
    return "python3 -m http.server {port} --bind 127.0.0.1" + (
        f" -d {shlex.quote(folder)}" if folder != "." else ""
    )
