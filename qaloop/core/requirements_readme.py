"""The README that `init` puts into an empty requirements folder. What it says is no requirement."""

README = """\
# Requirements

What the app must do, in plain sentences: one Markdown file a topic, one requirement a line.

A fix by qaloop quotes the requirement that the bug breaks, or adds the one that was missing.
"""


def without_readme(text: str) -> str:
    """What the user has written into the same file stays."""
    sentences = {line for line in README.splitlines() if line and not line.startswith("#")}
    return "".join(line for line in text.splitlines(keepends=True) if line.strip() not in sentences)
