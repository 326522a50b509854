"""The project's own tests: the new ones are red and then green, and the old ones stay as they were."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from qaloop.core.findings import Finding
from qaloop.core.receipt import Check
from qaloop.core.text import counted, one_line, printable
from qaloop.gate.checks import listed, passed, refused
from qaloop.gate.diff import Change, tree_changed
from qaloop.gate.layout import declares_tests, is_named_as_test
from qaloop.gate.rig import Rig, told
from qaloop.gate.tally import Tally, has_failed_assertion, lacking_names, load_errors, tally_of
from qaloop.process.programs import CommandResult

MOST_OUTPUT = 5_000_000
LONGEST_LIST = 100_000
"""Characters. A longer list of files does not fit a command, and the runner finds them by itself."""
NOT_RUN = (None, 126, 127)

_NAMING_TESTS = 'export PYTEST_ADDOPTS="$PYTEST_ADDOPTS -rpfE"; '


@dataclass(frozen=True)
class Run:
    result: CommandResult
    output: str
    tally: Tally


class Suite:
    def __init__(self, rig: Rig, changes: list[Change], finding: Finding) -> None:
        self._rig, self._grounds, self._finding = rig, rig.grounds, finding
        layout = rig.grounds.layout
        self._changes = [change for change in changes if layout.is_among_tests(change.local)]
        code = [change for change in self._changes if layout.may_hold_tests(change.local)]
        self.new_tests = [
            each.local for each in code if is_named_as_test(each.local) or declares_tests(each.new)
        ]
        self._grown = [path for path in self.new_tests if path in rig.grounds.files]
        self._old_tests: list[str] = []
        self._grown_before = self._all_before = Tally(exit_code=0)

    async def learn_how_it_was(self) -> None:
        for number, tests in enumerate(_whole_then_by_language(self._test_files())):
            note = self._rig.notes / f"suite-{self._grounds.base}-{number}.json"
            if not note.exists():
                run = await self._run(self._grounds.base, tests)
                (draft := note.with_suffix(".new")).write_text(run.tally.model_dump_json())
                draft.replace(note)
            self._old_tests = tests
            self._all_before = self._grown_before = Tally.model_validate_json(note.read_bytes())
            if _has_run(self._all_before):
                break
        if not self._grown:
            self._grown_before = Tally(exit_code=0)
        elif self._grown != self._old_tests:
            self._grown_before = (await self._run(self._grounds.base, self._grown)).tally

    async def red(self) -> Check:
        """The changes among the tests are laid alone on the old code."""
        base, ledger = self._grounds.base, self._grounds.ledger
        run = await self._run(base, self.new_tests, {each.local: each.new for each in self._changes})
        if (
            not run.tally.failed and self._grounds.project.config.app.build
        ):  # The build may compile the tests.
            run = await self._run(
                ledger.commit(tree_changed(ledger, base, self._changes), base), self.new_tests
            )
        before, tally, files = self._grown_before, run.tally, listed(self.new_tests)
        if tally.exit_code == 0 or (before.failed and tally.is_counted and tally.failed <= before.failed):
            return refused(
                "tests-red", f"Nothing new in {files} fails without the fix. Test what the bug breaks."
            )
        if error := self._mere_load_error(run.output):
            advice = "A test must fail on what the old code does: call it through what it already has."
            return refused("tests-red", f"{files} fails only with `{one_line(error, 150)}`. {advice}")
        if tally.exit_code in NOT_RUN or re.search(
            r"no tests (ran|found)|no test files found|Tests +no tests", run.output, re.I
        ):
            return refused("tests-red", f"No test in {files} ran. The test command {told(run.result)}")
        counts = f"{tally.failed} failed" if tally.is_counted else f"it {run.result.ending}"
        return passed("tests-red", f"{files}: {counts}.")

    async def green(self, commit: str) -> Check:
        run = await self._run(commit, self.new_tests)
        before, tally = self._grown_before, run.tally
        fails_as_before = (
            tally.exit_code and 0 < tally.failed <= before.failed and tally.passed > before.passed
        )
        if (tally.exit_code != 0 or tally.failed) and not fails_as_before:
            return refused("tests-green", f"The test command {told(run.result)}")
        if run.result.strayed:
            return refused("tests-green", f"They change {listed(run.result.strayed)}, outside the sandbox.")
        if tally.skipped > before.skipped or (tally.is_counted and not tally.passed):
            return refused("tests-green", f"Not all of them run. The test command {told(run.result)}")
        if (lost := before.names - tally.names) or tally.passed < before.passed:
            return refused("tests-green", f"{listed(sorted(lost)) or 'A test that passed'} no longer runs.")
        return passed("tests-green", f"{tally.passed} passed." if tally.is_counted else "They exit with 0.")

    async def still_passes(self, commit: str) -> Check:
        """The tests are run as they were, so nothing that the fix adds to them can hide a failure."""
        rule, before = "tests-still-pass", self._all_before
        if not self._old_tests:
            return passed(rule, "The project had no test files.")
        if not _has_run(before):
            return passed(rule, "Not compared: with all test files, fix.test fails on the old code too.")
        as_they_were = {each.local: None if each.is_new else each.old for each in self._changes}
        run = await self._run(commit, self._old_tests, as_they_were)
        tally, lost = run.tally, before.names - run.tally.names
        has_broken = tally.exit_code != 0 and (before.exit_code == 0 or lost or tally.failed > before.failed)
        if has_broken or tally.passed < before.passed:
            counts = f"{before.passed} passed before, and {tally.passed} now. " if before.is_counted else ""
            names = f"Lost: {listed(sorted(lost))}. " if lost else ""
            return refused(rule, f"{counts}{names}The test command {told(run.result)}")
        files = counted(len(self._old_tests), "file")
        return passed(rule, f"{tally.passed} in {files}." if tally.is_counted else f"All in {files}.")

    def _test_files(self) -> list[str]:
        grounds = self._grounds
        code = sorted(path for path in grounds.files if grounds.layout.may_hold_tests(path))
        return [
            path
            for path in code
            if not path.startswith("../") and (is_named_as_test(path) or declares_tests(grounds.read(path)))
        ]

    def _mere_load_error(self, output: str) -> str | None:
        """Unless that error is the very bug."""
        if has_failed_assertion(output):
            return None
        ledger, base, bug = self._grounds.ledger, self._grounds.base, self._finding.actual
        lacking = [error for name, error in lacking_names(output).items() if not ledger.mentions(base, name)]
        errors = [*load_errors(output), *lacking]
        return None if any(error.strip() in bug for error in errors) else next(reversed(errors), None)

    async def _run(self, commit: str, tests: list[str], laid: dict[str, str | None] | None = None) -> Run:
        await self._rig.load(commit)
        self._rig.lay_gate()
        sandbox, config = self._rig.stage.sandbox, self._grounds.config
        for path, text in (laid or {}).items():
            (sandbox.code / path).parent.mkdir(parents=True, exist_ok=True)
            if text is None:
                (sandbox.code / path).unlink(missing_ok=True)
            else:
                (sandbox.code / path).write_bytes(text.encode(errors="surrogateescape"))
        files = [f"./{path}" if path.startswith("-") else path for path in tests]
        files = files if sum(map(len, files)) < LONGEST_LIST else []
        command, names = _NAMING_TESTS + (config.test or ""), list(map(_name_of, files))
        result = await sandbox.run("test", command, config.gate_timeout, tests=files, test_names=names)
        output = _whole_output(result)
        return Run(result, output, tally_of(result.exit_code, output))


def _whole_then_by_language(files: list[str]) -> list[list[str]]:
    """One shell script among its files makes pytest run nothing."""
    languages: dict[str, list[str]] = {}
    for path in files:
        languages.setdefault(re.sub(r"[cm]?[jt]sx?", "js", path.rpartition(".")[2]), []).append(path)
    apart = sorted(languages.values(), key=len, reverse=True)
    return [files, *apart] if len(apart) > 1 else apart


def _has_run(tally: Tally) -> bool:
    return tally.exit_code == 0 or bool(tally.passed)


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
