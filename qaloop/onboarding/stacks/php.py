"""PHP apps, run by PHP's own web server."""

from pathlib import Path

from qaloop.onboarding.stacks.part import AppPart

_DOCUMENT_ROOTS = ("public", "web", "www", "htdocs", ".")


def recognise(root: Path) -> AppPart | None:
    if not (
        folder := next((each for each in _DOCUMENT_ROOTS if (root / each / "index.php").is_file()), None)
    ):
        return None
    needs_install = (root / "composer.json").is_file() and not (root / "vendor").is_dir()
    return AppPart(
        stack="PHP",
        folder=".",
        start=f"php -S 127.0.0.1:{{port}} -t {folder}",
        gate="unknown",
        setup="composer install --no-interaction" if needs_install else None,
        cache=("vendor",) if needs_install else (),
        copy=("vendor",) if (root / "vendor").is_dir() else (),
    )
