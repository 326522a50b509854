"""A comparison of two commits as one page, with each entry's pictures side by side."""

import os
from pathlib import Path

from qaloop.core.diffs import Comparison
from qaloop.core.record import now
from qaloop.reports.pages import render_page


def diff_page(comparison: Comparison, root: Path) -> str:
    """`root` is the project's folder, from which its commands are given."""
    return render_page(
        "diff.html",
        name=root.name,
        comparison=comparison,
        made=now(),
        from_root=lambda path: os.path.relpath(path, root),
    )
