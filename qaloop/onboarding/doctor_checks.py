"""The checks of `qaloop doctor`. Each uses one part of the project, and says what it saw or raises."""

import re
import secrets
import shlex
import shutil
from datetime import timedelta
from pathlib import Path

from qaloop.core.conditions import DESKTOP
from qaloop.core.errors import QaloopError, UsageError
from qaloop.core.events import Emit, Event, ModelReplied, Notice
from qaloop.core.personas import all_personas
from qaloop.core.prompts import render_prompt
from qaloop.core.record import Record, now
from qaloop.core.text import counted, one_line
from qaloop.core.tools import Answer, Tool
from qaloop.engine.stage import Stage
from qaloop.gate.baseline import Baseline
from qaloop.gate.checks import listed
from qaloop.gate.commit_runner import CommitRunner, open_baseline
from qaloop.gate.suite import Run, run_old_tests
from qaloop.onboarding.login_check import has_logged_in, proposed_login
from qaloop.process.programs import LAST_LINES, CommandResult, last_words
from qaloop.rules.requirements import read_requirements
from qaloop.sandbox.app_control import NativeAppDriver
from qaloop.sandbox.file_kinds import declares_tests, is_code
from qaloop.sandbox.sandbox import Sandbox
from qaloop.sandbox.workspace import Workspace, copy_files, gate_files
from qaloop.walkers.registry import all_walkers

TIME_LIMIT = timedelta(minutes=3)
BUDGET_USD = 0.25
"""One short call costs a fraction of this, but its worst case is set aside beforehand."""


class CheckFailed(QaloopError):
    """The part ran, and gave the wrong result."""

    exit_code = 1

    def __init__(self, observed: str, remedy: str) -> None:
        super().__init__(observed)
        self.observed, self.remedy = observed, remedy


class CheckSkipped(Exception):
    """The config does not use that part."""


class _Word(Record):
    word: str


class Checks:
    def __init__(self, workspace: Workspace, emit: Emit) -> None:
        self._workspace, self._config, self._emit = workspace, workspace.project.config, emit
        self._sandbox = Sandbox(workspace, "main", emit)
        self._stage = Stage(self._sandbox, emit)
        self._first_words: list[str] = []

    async def close(self) -> None:
        self._sandbox.stop()
        self._stage.limits.list_blocked_origins()
        await self._stage.driver.close()

    async def code(self) -> str:
        self._require_own_app()
        if not (source := self._workspace.source):
            return "There is no git commit, so a copy of the folder is tested, and nothing is fixed."
        changes = source.uncommitted()
        without = (
            f", without your {counted(len(changes), 'uncommitted change')} "
            f"({one_line(', '.join(changes), 80)})" * bool(changes)
        )
        return f"Commit {source.base_commit[:10]} of {source.base_branch or 'HEAD'} is tested{without}."

    @property
    def has_files(self) -> bool:
        own = (self._workspace.project.given / "qa" / name for name in ("personas", "walkers"))
        return bool(
            self._config.fix.requirements or self._config.walkers.flow_files or any(map(Path.is_dir, own))
        )

    async def files(self) -> str:
        """Those that a night reads only once it is under way."""
        project, where = self._workspace.project, self._config.fix.requirements
        project.switches()
        all_personas(project.given)
        all_walkers(project)
        requirements = read_requirements(self._workspace)
        if requirements.problems:
            raise UsageError("\n".join(requirements.problems))
        if not where:
            return "Your personas, walkers and flows can be read."
        if not requirements.passages:
            return f"No requirement is committed in {where} yet."
        return f"{where} holds {counted(len(requirements.passages), 'passage')} of requirements."

    async def browser(self) -> str:
        if isinstance(driver := self._stage.driver, NativeAppDriver):
            return driver.check_system()
        await driver.open(DESKTOP)
        return f"The {self._config.app.driver} driver opened a window."

    async def build(self) -> str:
        self._require_own_app()
        source, app = self._workspace.source, self._config.app
        await self._stage.load(source.base_commit if source else None)
        done = {
            "set up": app.setup,
            "built": app.build,
            "seeded": app.seed and not self._sandbox.external_data.servers,
        }
        return f"The app is {', '.join(word for word, command in done.items() if command) or 'checked out'}."

    async def containment(self) -> str:
        self._require_own_app()
        containment, outside = self._sandbox.context.containment, self._workspace.top / "outside"
        if containment.level == "contained":
            await self._sandbox.run("probe", f"touch {shlex.quote(str(outside))}", TIME_LIMIT)
            if outside.exists():
                raise CheckFailed(
                    "A contained command wrote outside its sandbox.",
                    "Take that folder out of app.disposable.",
                )
        return f"Level: {containment.description}"

    async def start(self) -> str:
        if not self._stage.is_attached:
            await self._sandbox.restart()
        await self._stage.require_alive()
        services = ", ".join(
            service.name for service in self._config.app.services if not self._stage.is_attached
        )
        where = f"answers at {self._sandbox.url}" if self._sandbox.url else "shows a window"
        return f"The app {where}{f', after {services}' if services else ''}."

    async def login(self) -> str:
        if not (files := self._config.app.login_files):
            raise CheckSkipped("None is configured (app.login).")
        paths = {name: user.login for name, user in self._config.app.users.items()}
        users = self._stage.users
        return " ".join([await self._login_of(user, paths.get(user, files[0])) for user in users.logged_in])

    async def _login_of(self, user: str, login: str) -> str:
        await self._stage.clean_start(DESKTOP)
        for step in self._stage.users.opening(user):
            await self._stage.perform(step)
        match await has_logged_in(self._stage):
            case None:
                return f"{login} passed. Whether it logged in cannot be seen in this kind of app."
            case False:
                raise CheckFailed(
                    f"{login} ran, but the app then shows nothing that it does not show a visitor.",
                    "Have app.seed make its user, and check the password. "
                    "End the flow by expecting something that only a logged-in user sees.",
                )
        return f"{login} passed, and the app then shows what a visitor does not see."

    async def screenshot(self, file: Path) -> str:
        self._first_words = await self._open_home()
        file.write_bytes(await self._stage.driver.screenshot())
        failed = [
            each
            for each in self._stage.driver.signals
            if each.kind == "failed-request" and each.resource in ("document", "fetch", "xhr", "script")
        ]
        if page := next((each for each in failed if each.resource == "document"), None):
            raise CheckFailed(
                f"{page.text}. See {file}.",
                "Set app.url to a page of the app, and seed what that page needs.",
            )
        for request in failed[:3]:
            self._emit(Notice(text=f"On the first page, {request.text}."))
        if not self._first_words:
            raise CheckFailed(
                f"The first page shows nothing. See {file}.",
                "Allow the origins that it loads from (app.origins), "
                "and give it its env file (app.env_file).",
            )
        if not self._config.app.login and (flow := await proposed_login(self._stage)):
            self._emit(
                Notice(
                    text="The first page asks for a password, so nights see only what a visitor does, unless "
                    "they can sign up. To get further, have app.seed make a user, set "
                    'login = "qa/login.json" under [app], and run `qaloop record --login`. Or write this '
                    f"there, with that user's values:\n{flow.to_json().strip()}"
                )
            )
        return f"Check that {file} shows your app."

    async def clean_start(self) -> str:
        if self._stage.is_attached:
            writes = "allowed" if self._stage.limits.may_write else "blocked"
            raise CheckSkipped(
                f"qaloop did not start this app, so its data is not restored, and writes are {writes}."
            )
        (stray := self._sandbox.data.folder / "written-by-doctor").touch()
        words = await self._open_home()
        if stray.exists():
            raise CheckFailed(
                "The data folder was not restored.", f"Make {self._sandbox.data.folder} writable."
            )
        if changed := [word for word in words if word not in self._first_words]:
            text = f'The first page differs between two clean starts ("{one_line(changed[0], 60)}").'
            self._emit(
                Notice(text=f"{text} If it shows data that lives elsewhere, restore that with app.reset.")
            )
        if self._sandbox.external_data.servers:
            return "The app restarted. Its data is not qaloop's, so writes are blocked."
        return "The app restarted on its data as seeded."

    async def gate(self) -> str:
        self._require_own_app()
        fix, project = self._config.fix, self._workspace.project
        if not fix.gate:
            raise CheckSkipped("None is configured (fix.gate), so nights only look.")
        await self._stage.load(self._stage.commit)
        copy_files(gate_files(project), project.given, self._sandbox.code)
        result = await self._sandbox.run("gate", fix.gate, fix.gate_timeout)
        if result.exit_code != 0:
            remedy = "Until it passes on your last commit, nights only look. For that alone, remove fix.gate."
            remedy = (
                "Raise fix.gate_timeout."
                if result.exit_code is None
                else f"{self._sandbox.hint_for(result.output)} {remedy}".strip()
            )
            raise CheckFailed(f"`{fix.gate}` {result.ending}. {self._output('gate', result)}", remedy)
        if result.strayed:
            raise CheckFailed(
                f"`{fix.gate}` changed {result.strayed[0]}.", "Make it write only inside its folder."
            )
        return f"`{fix.gate}` exited with 0."

    async def tests(self) -> str:
        """No fixer may mend `fix.test`, so a wrong one would have every fix with a test refused."""
        self._require_own_app()
        workspace = self._workspace
        if not workspace.source:
            raise CheckSkipped("There is no git commit, so nothing is fixed.")
        runs: list[Run] = []
        with open_baseline(workspace, workspace.source.base_commit) as baseline:
            runner = CommitRunner(self._stage, baseline, workspace.top / "fix-cache")
            files, counts = await run_old_tests(runner, runs.append)
            if missed := _unmatched_tests(baseline, files):
                text = f"fix.tests leaves out {listed(missed)}. A fix could rewrite the tests there."
                self._emit(Notice(text=text))
        if not files:
            raise CheckSkipped("No committed file among fix.tests holds a test.")
        remedy = "Give fix.test the settings and options that your tests need."
        if not counts.has_run:
            result, given = runs[-1].result, counted(len(files), "test file")
            raise CheckFailed(
                f"With {given}, fix.test {result.ending}. {self._output('tests', result)}",
                f"{self._sandbox.hint_for(result.output)} {remedy}".strip(),
            )
        if counts.failed:
            failing = f"{counted(counts.failed, 'test')} fail{'s' * (counts.failed == 1)}"
            text = f"{failing} with fix.test, though the gate passes, and so may a fix's own. {remedy}"
            self._emit(Notice(text=f"{text} {self._output('tests', runs[-1].result)}"))
        return f"{counts.passed if counts.is_counted else 'All'} passed in {counted(len(files), 'file')}."

    def _output(self, part: str, result: CommandResult) -> str:
        """Of many failures the last lines show one, and the sandbox's log goes with the sandbox."""
        if not result.log or len(result.output.splitlines()) <= LAST_LINES:
            return last_words(result.output)
        kept = shutil.copyfile(result.log, self._workspace.project.make_state_folder() / f"doctor-{part}.log")
        return f"{last_words(result.output)}\nAll of it is in {kept}."

    async def back_end(self) -> str:
        model = self._config.model
        if model.backend == "none":
            raise CheckSkipped(
                "None is configured (model.backend), so nothing is explored by a persona or fixed."
            )
        from qaloop.rounds.model_runner import ModelRunner  # Takes a second, which most runs need not pay.

        word, received, costs = secrets.token_hex(3), [], []

        async def answer(given: _Word) -> Answer:
            received.append(given.word)
            return Answer("Thank you.", ends_round=True)

        def count(event: Event) -> None:
            costs.append(event.cost_usd if isinstance(event, ModelReplied) else 0)
            self._emit(event)

        ending = await ModelRunner(self._workspace.project, count, min(model.budget_usd, BUDGET_USD)).run(
            system=render_prompt("doctor"),
            prompt=f"The word is {word}.",
            tools=[Tool("answer", "Hands in the word.", _Word, answer)],
            deadline=now() + TIME_LIMIT,
        )
        if not received:
            remedy = (
                "Try again then." if ending.resumes else "Choose a model or an agent that can call tools."
            )
            raise CheckFailed(
                f"{model.backend} called no tool ({ending.reason}). {ending.detail}".strip(), remedy
            )
        return f"{model.backend} called a tool" + (f", for ${sum(costs):.4f}." if sum(costs) else ".")

    async def _open_home(self) -> list[str]:
        await self._stage.clean_start(DESKTOP)
        await self._stage.perform(self._stage.home)
        nodes = list((await self._stage.driver.tree()).walk())[1:]
        return [
            node.name or node.value or node.role
            for node in nodes
            if node.name or node.value or node.role != "generic"
        ]

    def _require_own_app(self) -> None:
        if self._stage.is_attached:
            raise CheckSkipped("qaloop does not start this app (app.start).")


def _unmatched_tests(baseline: Baseline, matched: list[str]) -> list[str]:
    """Files with tests that `fix.tests` misses. Those in another language are another runner's."""
    endings = {Path(path).suffix for path in matched}
    return [
        path
        for path in sorted(baseline.files)
        if re.search("test|spec", path, re.I)
        and is_code(path)
        and not path.startswith("../")
        and (not endings or Path(path).suffix in endings)
        and not baseline.kinds.is_among_tests(path)
        and declares_tests(baseline.read(path))
    ]
