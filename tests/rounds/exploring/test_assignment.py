import pytest

from qaloop.core.conditions import DESKTOP
from qaloop.core.personas import Exploration, all_personas
from qaloop.core.project import find_project
from qaloop.core.requirements_readme import README
from qaloop.rounds.exploring.assignment import assign
from qaloop.rounds.exploring.charters import Charter, of_commits
from qaloop.rules.requirements import LONGEST_PASSAGE, read_requirements
from qaloop.sandbox.workspace import open_workspace
from tests.support.basket import RULE, make_basket
from tests.support.projects import STATIC, commit, make_project


def rounds(number, subjects, folder):
    charters = [Charter(subject.split()[0], subject, subject) for subject in subjects]
    earlier = []
    for _ in range(number):
        given = assign(all_personas(folder), charters, earlier)
        who, subject = given.persona.name, given.charter.subject
        earlier.append(Exploration(persona=who, condition=given.condition, subject=subject, charter=""))
    return earlier


def test_the_kinds_of_charter_take_turns_and_a_commit_is_explored_once(tmp_path):
    given = rounds(7, ["commit new", "screen a", "screen b", "requirements r"], tmp_path)

    assert [each.subject.split()[1] for each in given] == ["new", "a", "r", "b", "r", "a", "r"]


def test_a_novice_on_a_desktop_goes_first_and_then_each_persona_meets_each_charter(tmp_path):
    given = rounds(12, ["screen a", "requirements r"], tmp_path)

    assert (given[0].persona, given[0].condition) == ("novice", DESKTOP)
    assert len({(each.persona, each.subject) for each in given}) == 12
    assert len({each.condition for each in given}) == 6
    assert {each.condition.width for each in given if each.persona == "phone"} == {390}


def test_with_nothing_to_go_by_the_charter_is_the_whole_app(tmp_path):
    assert rounds(1, [], tmp_path)[0].subject == "app"


def test_recent_commits_to_the_app_are_charters_without_their_code(tmp_path):
    folder = make_basket(tmp_path / "app")
    commit(folder, {"index.html": "<p>Secret code</p>"}, "Add coupons")
    commit(folder, {"README.md": "Words."}, "Reword the README")

    with open_workspace(find_project(folder)) as workspace:
        [charter] = of_commits(workspace)

    assert charter.detail.split() == ["Add", "coupons", "index.html"]


def test_requirements_come_from_the_base_branch_in_passages_and_quotes_are_looked_up(tmp_path):
    long = "# Long\n" + "A line about coupons and vouchers.\n" * 200
    files = {"spec/a.md": f"\ufeff# Basket\r\n**{RULE}**\r\n", "spec/b.md": long, "spec/logo.png": "PNG"}
    folder = make_project(tmp_path / "app", files, STATIC + '[fix]\nrequirements = "spec"\n')
    (folder / "spec/a.md").write_text("Not committed, and so no requirement.")

    with open_workspace(find_project(folder)) as workspace:
        requirements = read_requirements(workspace)

    assert [each.file for each in requirements.passages] == ["spec/a.md"] + ["spec/b.md"] * 3
    assert max(len(each.text) for each in requirements.passages) <= LONGEST_PASSAGE
    assert requirements.nearest("The count of items", LONGEST_PASSAGE)[0].file == "spec/a.md"
    assert requirements.file_that_says(RULE.upper()) == "spec/a.md"
    assert requirements.file_that_says("The count") is None
    assert requirements.file_that_says("Not committed, and so no requirement.") is None


@pytest.mark.parametrize("own", ["", RULE])
def test_the_readme_that_init_writes_is_no_requirement(tmp_path, own):
    folder = make_project(
        tmp_path, {"spec/README.md": README + own}, f'{STATIC}[fix]\nrequirements = "spec"\n'
    )

    with open_workspace(find_project(folder)) as workspace:
        requirements = read_requirements(workspace)

    assert [each.text.splitlines()[-1] for each in requirements.passages] == [own] * bool(own)
    assert requirements.file_that_says("one Markdown file a topic") is None


@pytest.mark.parametrize("has_git", [True, False])
@pytest.mark.parametrize("where", ["spec", "./spec/", "spec/*"])
def test_a_requirements_file_is_read_whole_or_named_as_left_out(tmp_path, has_git, where):
    saved = {"a.MD": "utf-8", "b.md": "utf-16", "c.md": "cp1252", "d.md": "utf-16-le"}
    (tmp_path / "spec").mkdir()
    for name, encoding in saved.items():
        (tmp_path / "spec" / name).write_text(RULE + " €" * (name != "d.md"), encoding=encoding)
    (tmp_path / "qaloop.toml").write_text(config := f'{STATIC}[fix]\nrequirements = "{where}"\n')
    if has_git:
        make_project(tmp_path, {}, config)

    with open_workspace(find_project(tmp_path)) as workspace:
        requirements = read_requirements(workspace)

    assert [(each.file, each.text) for each in requirements.passages] == [("spec/a.MD", f"{RULE} €")]
    assert [each.partition(" is not UTF-8")[0][-4:] for each in requirements.problems] == list(saved)[1:]
