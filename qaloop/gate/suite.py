"""Runs the project's own tests: new ones fail without the fix and pass with it, and old ones still pass."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath

from qaloop.core.findings import Finding
from qaloop.core.receipt import Check
from qaloop.core.text import counted, one_line, printable
from qaloop.gate.baseline import Baseline
from qaloop.gate.checks import listed, passed, refused
from qaloop.gate.commit_runner import CommitRunner, summary_of
from qaloop.gate.diff import Change, tree_changed
from qaloop.gate.runner_output import (
    Counts,
    counts_of,
    has_failed_assertion,
    lacking_names,
    load_errors,
    ran_no_tests,
)
from qaloop.process.programs import CommandResult
from qaloop.sandbox.file_kinds import declares_tests, is_named_as_test

MOST_OUTPUT = 5_000_000
LONGEST_LIST = 100_000
"""Characters. A longer list of files does not fit a command, and the runner finds them by itself."""
NOT_RUN = (None, 126, 127)

_LIST_PYTEST_NAMES = 'export PYTEST_ADDOPTS="$PYTEST_ADDOPTS -rpfE"; '


@dataclass(frozen=True)
class Run:
    result: CommandResult
    output: str
    counts: Counts


class Suite:
    def __init__(self, runner: CommitRunner, changes: list[Change], finding: Finding) -> None:
        self._runner, self._baseline, self._finding = runner, runner.baseline, finding
        kinds = runner.baseline.kinds
        self._changes = [change for change in changes if kinds.is_among_tests(change.local)]
        code = [change for change in self._changes if kinds.may_hold_tests(change.local)]
        self.new_tests = [
            each.local for each in code if is_named_as_test(each.local) or declares_tests(each.new)
        ]
        self._extended = [path for path in self.new_tests if path in runner.baseline.files]
        self._old_tests: list[str] = []
        self._extended_before = self._all_before = Counts(exit_code=0)

    async def run_on_base(self) -> None:
        self._old_tests, self._all_before = await run_old_tests(self._runner)
        self._extended_before = self._all_before
        if not self._extended:
            self._extended_before = Counts(exit_code=0)
        elif self._extended != self._old_tests:
            self._extended_before = (await _run(self._runner, self._baseline.base, self._extended)).counts

    async def red(self) -> Check:
        """Runs the new tests on the old code."""
        base, repo = self._baseline.base, self._baseline.repo
        run = await _run(self._runner, base, self.new_tests, {each.local: each.new for each in self._changes})
        if not run.counts.failed and self._baseline.project.config.app.build:
            # The build may compile the tests.
            run = await _run(
                self._runner, repo.commit(tree_changed(repo, base, self._changes), base), self.new_tests
            )
        before, counts, files = self._extended_before, run.counts, listed(self.new_tests)
        if counts.exit_code == 0 or (before.failed and counts.is_counted and counts.failed <= before.failed):
            return refused(
                "tests-red", f"Nothing new in {files} fails without the fix. Test what the bug breaks."
            )
        if error := self._only_load_error(run.output):
            advice = "A test must fail on what the old code does: call it through what it already has."
            return refused("tests-red", f"{files} fails only with `{one_line(error, 150)}`. {advice}")
        if counts.exit_code in NOT_RUN or ran_no_tests(run.output):
            return refused("tests-red", f"No test in {files} ran. The test command {summary_of(run.result)}")
        said = f"{counts.failed} failed" if counts.is_counted else f"it {run.result.ending}"
        return passed("tests-red", f"{files}: {said}.")

    async def green(self, commit: str) -> Check:
        run = await _run(self._runner, commit, self.new_tests)
        before, counts = self._extended_before, run.counts
        fails_as_before = (
            counts.exit_code and 0 < counts.failed <= before.failed and counts.passed > before.passed
        )
        if (counts.exit_code != 0 or counts.failed) and not fails_as_before:
            return refused("tests-green", f"The test command {summary_of(run.result)}")
        if run.result.strayed:
            return refused("tests-green", f"They change {listed(run.result.strayed)}, outside the sandbox.")
        if counts.skipped > before.skipped or (counts.is_counted and not counts.passed):
            return refused("tests-green", f"Not all of them run. The test command {summary_of(run.result)}")
        if (lost := before.names - counts.names) or counts.passed < before.passed:
            return refused("tests-green", f"{listed(sorted(lost)) or 'A test that passed'} no longer runs.")
        return passed("tests-green", f"{counts.passed} passed." if counts.is_counted else "They exit with 0.")

    async def still_passes(self, commit: str) -> Check:
        """Runs the old tests without the fix's changes to them, which could hide a failure."""
        rule, before = "tests-still-pass", self._all_before
        if not self._old_tests:
            return passed(rule, "The project had no test files.")
        if not before.has_run:
            return passed(rule, "Not compared: with all test files, fix.test fails on the old code too.")
        as_they_were = {each.local: None if each.is_new else each.old for each in self._changes}
        run = await _run(self._runner, commit, self._old_tests, as_they_were)
        counts, lost = run.counts, before.names - run.counts.names
        has_broken = counts.exit_code != 0 and (
            before.exit_code == 0 or lost or counts.failed > before.failed
        )
        if has_broken or counts.passed < before.passed:
            numbers = f"{before.passed} passed before, and {counts.passed} now. " if before.is_counted else ""
            names = f"Lost: {listed(sorted(lost))}. " if lost else ""
            return refused(rule, f"{numbers}{names}The test command {summary_of(run.result)}")
        files = counted(len(self._old_tests), "file")
        return passed(rule, f"{counts.passed} in {files}." if counts.is_counted else f"All in {files}.")

    def _only_load_error(self, output: str) -> str | None:
        """The import, name or syntax error that alone made the tests fail. None if that error is the bug."""
        if has_failed_assertion(output):
            return None
        repo, base, bug = self._baseline.repo, self._baseline.base, self._finding.actual
        lacking = [
            error for name, error in lacking_names(output).items() if not repo.git.mentions(base, name)
        ]
        errors = [*load_errors(output), *lacking]
        return None if any(error.strip() in bug for error in errors) else next(reversed(errors), None)


async def run_old_tests(
    runner: CommitRunner, on_run: Callable[[Run], None] | None = None
) -> tuple[list[str], Counts]:
    """The base's test files that the runner takes together, and their result, which is kept for the night."""
    base = runner.baseline.base
    tests: list[str] = []
    counts = Counts(exit_code=0)
    for number, tests in enumerate(_whole_then_by_language(_test_files(runner.baseline))):
        cached = runner.cache / f"suite-{base}-{number}.json"
        if not cached.exists():
            run = await _run(runner, base, tests)
            (draft := cached.with_suffix(".new")).write_text(run.counts.model_dump_json())
            draft.replace(cached)
            if on_run:
                on_run(run)
        if (counts := Counts.model_validate_json(cached.read_bytes())).has_run:
            break
    return tests, counts


def _test_files(baseline: Baseline) -> list[str]:
    code = sorted(path for path in baseline.files if baseline.kinds.may_hold_tests(path))
    return [
        path
        for path in code
        if not path.startswith("../") and (is_named_as_test(path) or declares_tests(baseline.read(path)))
    ]


async def _run(
    runner: CommitRunner, commit: str, tests: list[str], overlay: dict[str, str | None] | None = None
) -> Run:
    await runner.load(commit)
    runner.copy_gate_scripts()
    sandbox, config = runner.stage.sandbox, runner.baseline.config
    for path, text in (overlay or {}).items():
        (sandbox.code / path).parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            (sandbox.code / path).unlink(missing_ok=True)
        else:
            (sandbox.code / path).write_bytes(text.encode(errors="surrogateescape"))
    files = [f"./{path}" if path.startswith("-") else path for path in tests]
    files = files if sum(map(len, files)) < LONGEST_LIST else []
    command, names = config.test or "", list(map(_name_of, files))
    result = await sandbox.run(
        "test", command, config.gate_timeout, prelude=_LIST_PYTEST_NAMES, tests=files, test_names=names
    )
    output = _whole_output(result)
    return Run(result, output, counts_of(result.exit_code, output))


def _whole_then_by_language(files: list[str]) -> list[list[str]]:
    """The lists of files to try in turn. One shell script among its files makes pytest run nothing."""
    languages: dict[str, list[str]] = {}
    for path in files:
        languages.setdefault(re.sub(r"[cm]?[jt]sx?", "js", path.rpartition(".")[2]), []).append(path)
    apart = sorted(languages.values(), key=len, reverse=True)
    return [files, *apart] if len(apart) > 1 else apart


def _name_of(path: str) -> str:
    """A Python file's module, and any other's name without its ending."""
    file = PurePosixPath(path)
    return ".".join(file.with_suffix("").parts) if file.suffix == ".py" else file.stem


def _whole_output(result: CommandResult) -> str:
    if not result.log:
        return result.output
    with result.log.open("rb") as log:
        log.seek(max(0, result.log.stat().st_size - MOST_OUTPUT))
        return printable(log.read().decode(errors="replace"))
