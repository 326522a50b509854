"""The project's source files that nothing has loaded. They count too, or a share would flatter the night."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from pathspec import GitIgnoreSpec

from qaloop.core.code import Outline
from qaloop.core.config import Config
from qaloop.engine.code.javascript import ParsedScript, is_minified
from qaloop.engine.code.own_code import SOURCES, OwnCode, read
from qaloop.engine.code.python import PythonFile
from qaloop.engine.code.scripts import unmapped

NOT_THE_APP = (
    *(".*", "/qa/", "/docs/", "/scripts/", "/benchmarks/", "/examples/", "e2e/", "cypress/", "migrations/"),
    *("tests/", "test/", "*.config.*", "*.stories.*", "*.d.ts", "Gruntfile.js", "gulpfile.js"),
    *("setup.py", "conftest.py", "noxfile.py"),
)
SCRIPT_BLOCK = re.compile(r"<script\b[^>]*>(.*?)</script>", re.S)


def unloaded_files(
    own: OwnCode, config: Config, loaded: Collection[str], python: bool, scripts: bool
) -> Iterator[Outline]:
    """Of the languages that are named."""
    left_out = GitIgnoreSpec.from_lines([*NOT_THE_APP, *config.fix.tests])
    app = config.app
    tools = " ".join(filter(None, (app.setup, app.build, app.seed, app.reset))).split()
    for name, path in own.files.items():
        is_wanted = path.suffix in SOURCES and (python if path.suffix == ".py" else scripts)
        if (
            is_wanted
            and own.is_source(name)
            and not (name in loaded or name in tools or left_out.match_file(name))
        ):
            with suppress(SyntaxError, ValueError, RecursionError):
                for outline in _outlines(name, path):
                    if outline.positions:
                        yield outline.model_copy(update={"is_loaded": False})


def _outlines(name: str, path: Path) -> list[Outline]:
    if path.suffix == ".py":
        return [PythonFile(name, read(path)).outline]
    text = read(path).decode(errors="replace")
    if path.suffix in (".vue", ".svelte"):
        text = "\n".join(SCRIPT_BLOCK.findall(text))
    return [] if is_minified(text) else list(unmapped(ParsedScript(text, path.suffix), name).outlines)
