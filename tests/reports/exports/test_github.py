import re
import shutil

import pytest

from tests.support.command_line import qaloop
from tests.support.github_api import REPOSITORY, TOKEN, GitHubApi
from tests.support.mornings import HOSTILE, Morning


@pytest.fixture
def api():
    with GitHubApi() as api:
        yield api


def with_tickets(folder, *titles):
    morning = Morning(folder).begin()
    for title in titles:
        morning.file(title, actual=HOSTILE)
    return morning.end()


def send(folder, api, *more, token=TOKEN, repo=REPOSITORY):
    return qaloop(folder, "export", "github", *more, "--repo", repo, "--api-url", api.url, GITHUB_TOKEN=token)


def test_each_open_bug_becomes_one_issue_despite_rate_limits(tmp_path, api):
    morning = with_tickets(tmp_path, "A" * 300, "Second", "Dismissed")
    morning.tracker.triage.dismiss([3])
    morning.file("An opinion", replays=0)
    api.mishaps = ["secondary", None, "primary"]
    assert send(tmp_path, api).exit_code == 0
    assert [issue["title"][:6] for issue in api.issues] == ["AAAAAA", "Second"]
    assert api.too_early == 0
    assert "\\<img" in api.issues[0]["body"]

    api.issues[0]["body"] = "Rewritten by a maintainer."
    assert send(tmp_path, api).out.count("was sent before") == 2
    assert len(api.issues) == 2


def test_a_secondary_limit_that_comes_again_is_waited_out_for_twice_as_long(tmp_path, api):
    with_tickets(tmp_path, "First")
    api.mishaps = ["secondary", "secondary"]
    ran = send(tmp_path, api)
    assert ran.exit_code == 0 and re.findall(r"waiting (\d+) s", ran.err) == ["1", "2"]


def test_an_issue_is_found_on_a_late_page_when_closed_and_the_tracker_is_new(tmp_path, api):
    for number in range(230):
        api.add(f"Other {number}")
    with_tickets(tmp_path, "Save is cut off")
    send(tmp_path, api)
    api.issues[230]["state"] = "closed"
    shutil.rmtree(tmp_path / ".qaloop")
    with_tickets(tmp_path, "Save is cut off")
    assert send(tmp_path, api).out.endswith("/issues/231\n")
    assert len(api.issues) == 231


def test_a_lost_answer_opens_no_second_issue(tmp_path, api):
    with_tickets(tmp_path, "Save is cut off")
    api.mishaps = ["lost"]
    assert [send(tmp_path, api).exit_code for _ in range(2)] == [3, 0]
    assert len(api.issues) == 1


@pytest.mark.parametrize(
    ("given", "exit_code", "cause"),
    [
        ({"token": ""}, 2, "GITHUB_TOKEN"),
        ({"token": "wrong-secret"}, 3, "Bad credentials"),
        ({"repo": "shop"}, 2, "owner/name"),
        ({"repo": "example/other"}, 3, "Not Found"),
    ],
)
def test_a_refusal_names_its_cause_and_never_the_token(tmp_path, api, given, exit_code, cause):
    with_tickets(tmp_path, "Save is cut off")
    ran = send(tmp_path, api, **given)
    assert (ran.exit_code, api.issues) == (exit_code, [])
    assert cause in ran.err
    assert "wrong-secret" not in ran.err


def test_a_ticket_that_an_earlier_release_marked_as_sent_is_not_sent_again(tmp_path, api):
    morning = with_tickets(tmp_path, "Save is cut off")
    morning.tracker.triage.comment([1], "Sent to example/shop as https://github.test/example/shop/issues/7")
    assert send(tmp_path, api).out.endswith("/issues/7\n")
    assert api.issues == []
