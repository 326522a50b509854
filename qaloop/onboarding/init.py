"""Writes a project's config, gate script and requirements folder, and overwrites nothing."""

import json
import os
import shlex
import shutil
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from qaloop.core.assets import asset_folder
from qaloop.core.config import Config
from qaloop.core.plugins import require_plugin
from qaloop.core.project import CONFIG_NAME, find_project
from qaloop.core.requirements_readme import README
from qaloop.onboarding.draft import Draft, draft_for
from qaloop.sandbox.git import ask_git

GATE = "qa/gate.sh"
MARKDOWN = "*.[mM][dD]"
REQUIREMENTS = ("docs/requirements", "requirements", "specs")


@dataclass(frozen=True)
class Initialised:
    stacks: list[str]
    written: list[str]
    kept: list[str]
    notes: list[str]
    backend: str


def initialise(root: Path, backend: str = "none") -> Initialised:
    if backend != "none":
        require_plugin("backend", backend)
    draft = draft_for(root)
    publishes_docs = any(part.stack == "MkDocs" for part in draft.parts)
    requirements = next(
        (each for each in REQUIREMENTS if any((root / each).glob(MARKDOWN))),
        "requirements" if publishes_docs else "docs/requirements",
    )
    wanted = {
        CONFIG_NAME: _config(draft, backend, requirements),
        GATE: _gate(draft),
        f"{requirements}/README.md": README,
        **(draft.mail.files if draft.mail else {}),
    }
    notes = draft.notes
    if os.path.lexists(root / CONFIG_NAME):
        config = find_project(root).config
        wanted = {path: text for path, text in wanted.items() if _is_used(path, config)}
        if backend not in ("none", config.model.backend):
            notes = [f'To use that back end, set backend = "{backend}" under [model] in {CONFIG_NAME}.']
        else:
            notes = []
        backend = config.model.backend
    elif not draft.parts:
        notes.append(
            f"The kind of project was not recognised. Set start and url in {CONFIG_NAME}, and fill in {GATE}."
        )
    elif not draft.joined("start"):
        notes.append(f"How the app starts could not be told. Set start and url in {CONFIG_NAME}.")
    elif any(part.gate == "unknown" for part in draft.parts):
        notes.append(
            f"No tests or other checks were found. Fill in {GATE}: until it passes, nights fix nothing."
        )
    if not ask_git(root, "ls-tree", "HEAD"):
        notes.append("Nothing here is committed to git yet. Until it is, nights find bugs but fix none.")
    kept = [path for path in wanted if os.path.lexists(root / path)]
    kept += [path for path in wanted if path.endswith(".md") and any((root / path).parent.glob(MARKDOWN))]
    written = [path for path in wanted if path not in kept]
    for path in written:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        with (root / path).open("x", encoding="utf-8") as file:
            file.write(wanted[path])
    if GATE in written:
        (root / GATE).chmod(0o755)
    kept = list(dict.fromkeys(path.removesuffix("README.md") for path in kept))
    return Initialised([part.stack for part in draft.parts], written, kept, notes, backend)


def _is_used(path: str, config: Config) -> bool:
    """A config that is there already may keep its gate and its requirements elsewhere."""
    return path in (CONFIG_NAME, *(config.fix.gate or "").split(), f"{config.fix.requirements}/README.md")


def _config(draft: Draft, backend: str, requirements: str) -> str:
    templates = Environment(undefined=StrictUndefined, trim_blocks=True)
    templates.filters["toml"] = _as_toml
    template = templates.from_string((files(__package__) / "qaloop.toml.j2").read_text())
    return template.render(draft=draft, backend=backend, gate=GATE, requirements=requirements)


def _as_toml(value: str | list[str]) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return (
        f'"""\n{value}"""'
        if isinstance(value, str) and "\n" in value and not set(value) & set('"\\')
        else text
    )


def _gate(draft: Draft) -> str:
    """The shipped scripts share their head. Each part's checks run in its own folder."""
    head, _, unknown = (asset_folder("gate") / "unknown.sh").read_text().partition("\n\n")
    bodies = []
    for gate, options, folder in draft.gates:
        script = (asset_folder("gate") / f"{gate}.sh").read_text()
        body = script.partition("\n\n")[2].rstrip() + f"{options}\n"
        bodies.append(body if folder == "." else f"(\ncd {shlex.quote(folder)}\n{body})\n")
    return "\n".join([f"{head}\n", *(bodies or [unknown])])


@dataclass(frozen=True)
class AvailableBackend:
    backend: str
    why: str


def available_backends() -> list[AvailableBackend]:
    """The back ends that this machine could use. Nothing is run, and no login is read."""
    found = []
    if shutil.which("claude"):
        found.append(AvailableBackend("claude-code", "Claude Code is installed; this uses its subscription"))
    if os.environ.get("ANTHROPIC_API_KEY"):
        found.append(
            AvailableBackend("anthropic", "ANTHROPIC_API_KEY is set; this bills it, up to budget_usd a night")
        )
    return found
