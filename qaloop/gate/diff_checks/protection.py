"""Checks that a fix leaves alone the files that judge it."""

import ast
import re
from pathlib import PurePosixPath

from pathspec import GitIgnoreSpec

from qaloop.core.project import CONFIG_NAME, RULES_FOLDER
from qaloop.core.receipt import Check
from qaloop.gate.baseline import Baseline
from qaloop.gate.checks import listed, passed, refused
from qaloop.gate.diff import Change
from qaloop.sandbox.file_kinds import OWN_WALKERS

_KINDS = {
    "qaloop's own": [CONFIG_NAME, "/qa/", ".qaloop/"],
    "the config of a test runner or checker": [
        *("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "tox.ini", "setup.cfg"),
        *("noxfile.py", ".coveragerc", "ruff.toml", ".ruff.toml", "mypy.ini", ".mypy.ini", ".flake8"),
        *("pyrightconfig.json", ".pylintrc", "sitecustomize.py", "usercustomize.py", "*.pth"),
        *("/pytest.py", "/pytest/", "/_pytest/", "/unittest.py", "/unittest/"),
        *("jest.config.*", "jest.setup.*", "vitest.config.*", "vitest.workspace.*", "vitest.setup.*"),
        *("setupTests.*", "playwright.config.*", "cypress.config.*", "karma.conf.*", "ava.config.*"),
        *(".mocharc*", ".nycrc*", ".c8rc*", "node.config.json", "babel.config.*", ".babelrc*"),
        "tsconfig*.json",
        *(".eslintrc*", "eslint.config.*", ".eslintignore", ".prettierrc*", ".prettierignore", "biome.json*"),
        *(".stylelintrc*", ".rspec", ".rubocop.yml", "phpunit.xml*", ".golangci.*", "clippy.toml"),
    ],
    "the project's scripts and dependencies": [
        *("package.json", "manage.py", "pyproject.toml", "setup.py", "requirements*.txt", "Pipfile"),
        *("Cargo.toml", "go.mod"),
        *("Gemfile", "composer.json", "deno.json*", "bunfig.toml", "*.lock", "*.lockb", "package-lock.json"),
        *("pnpm-*.yaml", "go.sum", ".npmrc", ".yarnrc*", ".cargo/", "Makefile", "makefile", "GNUmakefile"),
        *("*.mk", "justfile", "Justfile", "Taskfile.y*ml", "turbo.json", "Rakefile"),
    ],
    "read by git, hooks or CI": [
        *(".gitignore", ".gitattributes", ".gitmodules", ".githooks/", ".husky/", ".pre-commit-config.yaml"),
        *(".github/", ".gitlab-ci.yml", ".circleci/", ".ci/", ".claude/", ".mcp.json", ".envrc"),
    ],
}
_SPECS = {kind: GitIgnoreSpec.from_lines(patterns) for kind, patterns in _KINDS.items()}
_VITEST_INSIDE = re.compile(r"\btest\s*:|vitest")


def protected(changes: list[Change], baseline: Baseline) -> Check:
    touched = [f"{change.local} ({why})" for change in changes if (why := why_protected(change, baseline))]
    if touched:
        advice = "Put that back. If the fix cannot do without it, decline: a person must decide."
        return refused("protected", f"It changes {listed(touched)}. {advice}")
    return passed("protected")


def why_protected(change: Change, baseline: Baseline) -> str | None:
    path, scripts = change.local, baseline.gate_scripts
    if GitIgnoreSpec.from_lines(baseline.config.protected).match_file(path):
        return "in fix.protected"
    if path in scripts.found or (change.is_new and _shadows(path, baseline)):
        return "part of the gate"
    if path in baseline.seed_files:
        return "the seed, on whose data the flow runs"
    if path in baseline.project.config.app.login_files:
        return "qaloop's own"
    if is_new_walker(change, baseline) or is_new_rule(change, baseline):
        return None
    if change.name == "conftest.py" and _only_gains_fixtures(change, baseline):
        return None
    if baseline.kinds.is_requirement(path) and path.lower().endswith((".md", ".rst")):
        return None  # They may be kept in qa/.
    if change.name.startswith("vite.config.") and _VITEST_INSIDE.search(change.old + change.new):
        return "the config of a test runner or checker"
    return next((kind for kind, spec in _SPECS.items() if spec.match_file(path)), None)


def is_new_walker(change: Change, baseline: Baseline) -> bool:
    """A fix may add only a JavaScript walker: Python would run in qaloop's own process, uncontained."""
    path = PurePosixPath(change.local)
    is_taken = any((baseline.project.given / OWN_WALKERS).glob(f"{path.stem}.*"))
    return change.is_new and str(path.parent) == OWN_WALKERS and path.suffix == ".js" and not is_taken


def is_new_rule(change: Change, baseline: Baseline) -> bool:
    path = PurePosixPath(change.local)
    is_taken = (baseline.project.given / path).exists()
    return change.is_new and str(path.parent) == RULES_FOLDER and path.suffix == ".json" and not is_taken


def _shadows(path: str, baseline: Baseline) -> bool:
    """Whether Python would import this file in place of a module that the gate runs."""
    return any(
        path in (f"{module}.py", f"{module}/__init__.py", f"{module}/__main__.py")
        for module in baseline.gate_scripts.modules
    )


def _only_gains_fixtures(change: Change, baseline: Baseline) -> bool:
    """A fixture with a new name, which a test has to ask for, cannot affect the tests that there are."""
    try:
        old, new = (ast.parse(text.lstrip("\ufeff")).body for text in (change.old, change.new))
    except (SyntaxError, ValueError, RecursionError):
        return False
    before, after = ([ast.dump(statement) for statement in body] for body in (old, new))
    gained = [statement for statement, dump in zip(new, after, strict=True) if dump not in before]
    return (
        set(before) <= set(after)
        and any(isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef) for each in gained)
        and all(_is_harmless(statement, baseline) for statement in gained)
    )


def _is_harmless(statement: ast.stmt, baseline: Baseline) -> bool:
    match statement:
        case ast.Import(names=names) | ast.ImportFrom(names=names):
            return not any(re.match(r"\*|pytest_|collect_", each.asname or each.name) for each in names)
        case ast.Expr(value=ast.Constant()):
            return True
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            marks = [ast.unparse(decorator) for decorator in statement.decorator_list]
            return (
                all(re.fullmatch(r"(\w+\.)?fixture(\((scope='\w+')?\))?", mark) for mark in marks)
                and not statement.name.startswith("pytest_")
                and not baseline.repo.git.mentions(baseline.base, f"def {statement.name}")
                and not any(isinstance(node, ast.Call) for node in ast.walk(statement.args))
            )
    return False
