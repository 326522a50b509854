"""`qaloop fix`, through the real program, with a scripted model on the Messages API."""

from tests.support.command_line import qaloop
from tests.support.messages_api import MessagesApi, call
from tests.support.projects import FAULTY_PAGE, STATIC, git, make_project, use_model

GATE = "! grep -q TODO index.html\n"
CONFIG = STATIC + '[fix]\ngate = "sh gate.sh"\ntries = 1\n'


def test_a_red_gate_leaves_no_commit(tmp_path):
    folder = make_project(tmp_path / "shop", {"index.html": FAULTY_PAGE, "gate.sh": GATE}, CONFIG)
    assert qaloop(folder, "run", "5m", "--only", "survey").exit_code == 0
    script = [
        call("file_edit", path="index.html", old="></button>", new=">Buy</button><!-- TODO -->"),
        call("fix_submit", summary="Name the button"),
    ]
    with MessagesApi(lambda request: script[min(request.turn, 1)]) as api:
        use_model(folder, api)
        ran = qaloop(folder, "fix", "1", ANTHROPIC_API_KEY=api.key)

    assert ran.exit_code == 1, ran
    assert "The gate exits 0" in ran.out
    assert git(folder, "for-each-ref", "--format=%(refname)") == "refs/heads/main"
    assert qaloop(folder, "tickets", "--json").json[0]["state"] == "open"
