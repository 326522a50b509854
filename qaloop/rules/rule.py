"""A rule, and loading rules from their files."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from qaloop.core import steps
from qaloop.core.conditions import DESKTOP
from qaloop.core.errors import UsageError
from qaloop.core.findings import Fingerprint
from qaloop.core.flow import Flow
from qaloop.core.project import RULES_FOLDER, Project
from qaloop.core.steps.writing import fields_of
from qaloop.engine.flow_files import is_other_data, json_files_in, load_checked, require_runnable
from qaloop.rules.requirements import read_requirements
from qaloop.sandbox.workspace import Workspace

ACTING_CHECKS = ("never", "accepted", "refused", "answered", "eventually", "command")


@dataclass(frozen=True)
class Rule:
    flow: Flow
    path: Path | None = None
    is_adopted: bool = True
    """False for one that a model wrote, until a person has taken it into `qa/rules/`."""

    def __post_init__(self) -> None:
        if not any(isinstance(step, steps.Expectation) for step in self.flow.steps):
            raise UsageError(
                f"{self.path or self.name}: a rule needs an expectation, or it could never break."
            )

    @property
    def name(self) -> str:
        return self.flow.name

    @property
    def fingerprint(self) -> Fingerprint:
        return Fingerprint(kind="rule", template=self.name, observed="")

    @property
    def locale(self) -> str | None:
        """None if it names none of its own."""
        return None if self.flow.locale == DESKTOP.locale else self.flow.locale

    @property
    def wording(self) -> str:
        """A digest that changes whenever the rule is written anew."""
        return hashlib.sha256(self.flow.to_json().encode()).hexdigest()[:16]

    def says_the_same_as(self, other: Flow) -> bool:
        return (other.steps, other.given) == (self.flow.steps, self.flow.given)

    @property
    def as_the_projects(self) -> str:
        return f'The project\'s rule "{self.name}".'

    @property
    def is_invariant(self) -> bool:
        """It does nothing to the app, and so can be tried after every move."""
        written = [fields_of(step) for step in self.flow.steps]
        return not any(
            each.get("do", "capture") != "capture" or each.get("expect", each.get("assume")) in ACTING_CHECKS
            for each in written
        )

    @property
    def leading_assumptions(self) -> dict[int, steps.PlainExpectation]:
        """Those about the state in which it begins, by their step's number."""
        looks = takewhile(lambda step: isinstance(step, steps.Assume | steps.Read), self.flow.steps)
        return {at: step.assume for at, step in enumerate(looks, 1) if isinstance(step, steps.Assume)}


def load_rules(project: Project, paths: Iterable[Path] = ()) -> list[Rule]:
    """From files and folders, or else from `qa/rules/`. Raises `UsageError` for the first mistake."""
    places = list(paths) or [each for each in [project.given / RULES_FOLDER] if each.is_dir()]
    rules: dict[str, Rule] = {}
    for path in dict.fromkeys(file.resolve() for place in places for file in _files_at(place)):
        rule = load_rule(path, project)
        if other := rules.get(rule.name):
            raise UsageError(f'{path}: name: {other.path} is called "{rule.name}" too. Rename one of them.')
        rules[rule.name] = rule
    return list(rules.values())


def load_rule(path: Path, project: Project) -> Rule:
    flow = with_files_from_project(load_checked(path, project), path.parent, project)
    return Rule(flow, path, is_adopted=not path.resolve().is_relative_to(project.state_folder.resolve()))


def rule_by_a_model(flow: Flow, project: Project) -> Rule:
    """Raises `UsageError` if it reaches past the screen, or could not be run."""
    for step in flow.steps:
        steps.require_screen_only(step)
    require_runnable(flow, project)
    return Rule(flow, is_adopted=False)


def backing_of(rule: Rule, workspace: Workspace) -> str:
    """What, besides a model's word, says that the rule must hold. Without it, its ticket waits."""
    if rule.is_adopted:
        return rule.as_the_projects
    return read_requirements(workspace).citation(rule.flow.because)


def _files_at(place: Path) -> Iterator[Path]:
    if place.is_dir():
        yield from (file for file in json_files_in(place) if not is_other_data(file))
    else:
        yield place


def with_files_from_project(flow: Flow, folder: Path, project: Project) -> Flow:
    """A ticket's flow lies elsewhere, and must still find the files in `folder`."""
    moved = tuple(_from_the_project(step, folder.resolve(), project) for step in flow.steps)
    return flow.model_copy(update={"steps": moved})


def _from_the_project(step: steps.AnyStep, folder: Path, project: Project) -> steps.AnyStep:
    def moved(name: str) -> str:
        return os.path.relpath(folder / name, project.given.resolve()) if (folder / name).is_file() else name

    if isinstance(step, steps.Upload) and step.content is None:
        return step.model_copy(update={"file": tuple(map(moved, step.files))})
    if isinstance(step, steps.ExpectImage):
        return step.model_copy(update={"reference": moved(step.reference)})
    return step
