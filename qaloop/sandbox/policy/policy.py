"""Decides on a command. It is allowed only if every program in it is."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from itertools import pairwise
from pathlib import Path

from qaloop.core.assets import asset_folder
from qaloop.core.project import Project
from qaloop.sandbox.policy.changed_paths import PathClassifier, changed_by
from qaloop.sandbox.policy.rules import ALLOWED, CommandClass, Rule, RuleBook, load_rules
from qaloop.sandbox.policy.shell_parser import Invocation, Unparsable, Word
from qaloop.sandbox.policy.wrappers import calls_in, module_of, program_of, runs_its_input, script_of

OWN_RULES = "qa/policy.toml"

_REMOVERS = ("rm", "rmdir", "unlink", "find", "rimraf")
_UNSAFE_VARIABLES = ("LD_*", "DYLD_*", "BASH_ENV", "ENV", "IFS", "CDPATH", "TMPDIR", "PWD", "GIT_[!P]*")
"""Variables that make a harmless command do something else."""


@dataclass(frozen=True)
class Decision:
    rule: str
    class_: CommandClass
    reason: str
    part: str = ""
    """The piece of the command that decided it."""

    @property
    def is_allowed(self) -> bool:
        return self.class_ in ALLOWED


class Policy:
    def __init__(self, project: Project | None, folder: Path, top: Path | None = None) -> None:
        """For commands that start in `folder`, in the work tree `top`."""
        own = project.given / OWN_RULES if project else None
        self._own = load_rules(own) if own and own.exists() else RuleBook()
        shipped = load_rules(asset_folder("gate") / "policy.toml")
        self._rules = (*self._own.rules, *shipped.rules)
        self._options = shipped.options | self._own.options
        self._paths = PathClassifier(top or folder, folder)
        config = project and project.config
        commands = (config.fix.gate, config.fix.test, config.app.build) if config else ()
        calls = [call for each in commands if each for call in calls_in(each, is_strict=False)]
        self._configured = {tuple(self._subcommand(call)[:2]) for call in calls if call.words}

    def decide(self, command: str) -> Decision:
        """The first refusal, or else the decision on the part with the most effect."""
        try:
            decisions = [each for call in calls_in(command) for each in self._decisions(call)]
        except Unparsable as why:
            return _unparsed(str(why))
        refusals = [each for each in decisions if not each.is_allowed]
        if refusals:
            return min(refusals, key=lambda each: each.class_ == "unknown")
        nothing = Decision("nothing", "read", "It runs no program.")
        return max(decisions, key=lambda each: ALLOWED.index(each.class_), default=nothing)

    def _decisions(self, call: Invocation) -> Iterator[Decision]:
        for name in call.variables:
            if any(fnmatchcase(name, pattern) for pattern in _UNSAFE_VARIABLES):
                yield _unparsed(f"setting {name} changes what other commands do")
        for file in call.outputs:
            if file.text != "/dev/null":
                writing = Decision("redirection", "edit", "It writes a file in the work tree.")
                yield replace(self._refusal_to_change(file, call, False) or writing, part=f"> {file.text}")
        if call.words:
            yield replace(self._on_program(call), part=str(call))

    def _on_program(self, call: Invocation) -> Decision:
        if not call.words[0].is_known:
            return _unparsed(f"the program {call.words[0].text} is only known once it runs")
        if runs_its_input(call):
            return _unparsed(f"{program_of(call)} would run whatever it is sent")
        module = module_of(call)
        rule, ruled = self._rule_for(call), call
        if module and module.words and rule not in self._own.rules and (own := self._rule_for(module)):
            rule, ruled = own, module
        if not rule:
            return self._without_rule(call)
        decision = Decision(rule.name, rule.class_, rule.reason)
        if rule.name == "pip-install" and "/" in call.words[0].text and self._is_inside(call.words[0], call):
            return Decision("project-install", "project-install", "It installs into the work tree.")
        if not decision.is_allowed:
            return decision
        if rule not in self._own.rules and (refusal := self._refusal_of_arguments(ruled)):
            return refusal
        removes = program_of(ruled) in _REMOVERS
        refusals = (self._refusal_to_change(file, ruled, removes) for file in changed_by(ruled, rule))
        return next(filter(None, refusals), decision)

    def _rule_for(self, call: Invocation) -> Rule | None:
        words = self._subcommand(call)
        by_path = [(script_of(call) or call.words[0]).text.removeprefix("./"), *words[1:]]
        arguments = [word.text for word in (*call.words[1:], *call.inputs)]
        own = [rule for rule in self._own.rules if rule.names(by_path)]
        named = (rule for rule in self._rules if rule in own or rule.names(words))
        return next((rule for rule in named if rule.is_met_by(arguments)), None)

    def _refusal_of_arguments(self, call: Invocation) -> Decision | None:
        script = script_of(call)
        if script and not self._is_inside(script, call):
            return Decision("foreign-script", "unknown", f"{script.text} is not a file of the project.")
        unknown = next((word for word in call.words if not word.is_known), None)
        words = self._subcommand(call)
        turns_on_arguments = any(
            rule.with_ and rule.class_ != "secret" and rule.names(words) for rule in self._rules
        )
        if unknown and turns_on_arguments:
            return _unparsed(f"{unknown.text} is only known once it runs")
        return None

    def _without_rule(self, call: Invocation) -> Decision:
        if "/" in call.words[0].text and self._is_inside(call.words[0], call):
            return Decision("project-script", "build", "It runs a program of the project.")
        words = tuple(self._subcommand(call))
        if any(words[0] == each[0] and (words[:2] == each or "{" in each[-1]) for each in self._configured):
            return Decision("project-command", "build", "qaloop.toml runs it too.")
        advice = f"Use the project's own build and test commands. A person can add a rule to {OWN_RULES}."
        return Decision("no-rule", "unknown", f"No rule allows `{' '.join(words[:2])}`. {advice}")

    def _refusal_to_change(self, file: Word, call: Invocation, removes: bool) -> Decision | None:
        match self._paths.classify(file, call, follows_link=not removes):
            case "unknown":
                return _unparsed(f"where {file.text} is, is only known once it runs")
            case "outside":
                reason = f"{file.text} is outside the work tree. Stay in it, or use $TMPDIR."
                return Decision("outside-work-tree", "delete" if removes else "outside", reason)
            case "git":
                return Decision("git-folder", "discard", "It changes git's own files. Leave .git alone.")
            case "whole" if removes:
                return Decision(
                    "whole-work-tree", "discard", "It deletes all the work. Name the files to go."
                )
        return None

    def _is_inside(self, file: Word, call: Invocation) -> bool:
        return self._paths.classify(file, call, follows_link=False) == "inside"

    def _subcommand(self, call: Invocation) -> list[str]:
        """The program, and its arguments that are neither options nor their values."""
        program, texts = program_of(call), [word.text for word in call.words]
        valued = self._options.get(program, ())
        pairs = pairwise(texts)
        return [
            program,
            *(each for before, each in pairs if not each.startswith("-") and before not in valued),
        ]


def _unparsed(why: str) -> Decision:
    return Decision("cannot-parse", "unparsed", f"It cannot be checked: {why}. Write it out plainly.")
