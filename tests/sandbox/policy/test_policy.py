from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qaloop.core.project import find_project
from qaloop.sandbox.policy.policy import Policy
from tests.support.command_line import qaloop
from tests.support.projects import STATIC, write_files

OWN_RULES = """
[[rules]]
name = "our-database"
class = "system"
commands = ["npm run db:*", "scripts/wipe.sh"]
reason = "It touches the shared database."

[[rules]]
name = "our-containers"
class = "test"
commands = ["docker compose run"]
with = ["--rm"]
reason = "Our tests run there."
"""


def table():
    for line in Path(__file__).with_name("verdicts.txt").read_text().splitlines():
        if line.startswith("["):
            wanted = line.strip("[]")
        elif line and not line.startswith("#"):
            yield line.replace("⏎", "\n"), wanted


@pytest.fixture(scope="module")
def policy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("policy")
    write_files(folder, {"tree/src/app.py": "", "other/file": ""})
    (folder / "tree/link-out").symlink_to(folder / "other")
    return Policy(None, folder / "tree")


@pytest.fixture
def project(tmp_path):
    config = STATIC + '[fix]\ngate = "bazel test //..."\ntest = "ward {tests}"\n'
    write_files(
        tmp_path, {"qaloop.toml": config, "qa/policy.toml": "\ufeff" + OWN_RULES.replace("\n", "\r\n")}
    )
    return tmp_path


@pytest.mark.parametrize(("command", "wanted"), list(table()))
def test_a_command_gets_the_answer_of_a_careful_user(policy, command, wanted):
    decision = policy.decide(command)
    assert decision.class_ == wanted, decision
    assert decision.is_allowed == (wanted in ("read", "test", "build", "edit", "project-install"))


@pytest.mark.parametrize(
    "command", ["ls " + "a" * 30_000, "(" * 3000 + "ls" + " )" * 3000, "eval " * 50 + "ls"]
)
def test_a_command_past_a_limit_is_refused(policy, command):
    assert policy.decide(command).class_ == "unparsed"


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(
    st.lists(
        st.sampled_from([*"'\"`$(){}<>|&;\\\n\0 *~é\ud800", "rm ", "sh -c ", "cd ", "<<E", "python -m", "-"])
    )
)
def test_any_text_gets_a_verdict_with_a_reason(policy, pieces):
    assert policy.decide("".join(pieces)).reason


@pytest.mark.parametrize(
    ("command", "rule"),
    [
        ("npm run db:reset", "our-database"),
        ("./scripts/wipe.sh", "our-database"),
        ("sh scripts/wipe.sh", "our-database"),
        ("npm run build", "builds"),
        ("docker compose run --rm web", "our-containers"),
        ("docker compose run web", "machine"),
        ("docker compose run --rm web && git push", "push"),
        ("bazel test //shop:all", "project-command"),
        ("ward tests/test_a.py", "project-command"),
        ("bazel run //:deploy", "no-rule"),
    ],
)
def test_a_projects_rules_come_first_and_its_own_commands_are_known(project, command, rule):
    assert Policy(find_project(project), project).decide(command).rule == rule


def test_policy_test_explains_a_verdict(project):
    refused = qaloop(project, "policy", "test", "ls && npm run db:reset")
    assert refused.exit_code == 1
    assert refused.out.splitlines() == [
        "Refused: npm run db:reset",
        "Rule:    our-database (class system)",
        "Reason:  It touches the shared database.",
    ]
    allowed = qaloop(project, "policy", "test", "--json", "ls", "-la")
    assert (allowed.exit_code, allowed.json["allowed"], allowed.json["part"]) == (0, True, "ls -la")


def test_a_wrong_rule_is_named_with_its_file(project):
    write_files(project, {"qa/policy.toml": OWN_RULES.replace('"system"', '"risky"')})
    ran = qaloop(project, "policy", "test", "ls")
    assert ran.exit_code == 2
    assert "policy.toml: rules[1].class" in ran.err
