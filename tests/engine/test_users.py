"""The steps `as`, `open_mail` and `load_state`, and logins that need more than a password."""

import json
import os

import pytest

from qaloop.core.conditions import DESKTOP
from qaloop.core.errors import UsageError
from qaloop.core.personas import load_persona
from qaloop.core.project import find_project
from qaloop.core.steps import require_screen_only
from qaloop.core.steps.writing import fields_of
from qaloop.core.text import printable
from qaloop.engine.flow_files import require_runnable
from qaloop.engine.run import run_flow
from qaloop.tools.batch import BATCH, Batch
from qaloop.tools.explorer.explorer_session import ExplorerSession
from qaloop.tools.session import Session
from tests.support.attached import attached_stage
from tests.support.club import (
    IS_LOGGED_IN,
    TOTP_KEY,
    be,
    enter,
    flow_of,
    goto,
    logging_in,
    make_club,
    press,
    sees,
)
from tests.support.projects import write_files
from tests.support.site import HEAD
from tests.support.staging import staged
from tests.support.tickets import tracker_in

pytestmark = pytest.mark.xdist_group("users")

THE_LINK = {"do": "click", "target": {"role": "link"}}
ASKING = [goto("/forgot"), enter("Email", "bob@example.com"), press("Send")]
CODE = {"do": "type", "target": {"role": "textbox", "name": "Code"}, "env": "CLUB_TOTP", "totp": True}
LOGINS = {
    "carol": [*logging_in("carol"), CODE, press("Confirm"), IS_LOGGED_IN],
    "dan": [
        *[
            goto("/join"),
            enter("Email", "dan@example.com"),
            enter("Password", "dan-pass-1"),
            press("Sign up"),
        ],
        *[{"do": "open_mail", "to": "dan@example.com"}, THE_LINK, *logging_in("dan"), IS_LOGGED_IN],
    ],
}


@pytest.fixture(scope="module")
def club(tmp_path_factory):
    users = ("alice", "bob", "carol", "dan")
    return make_club(tmp_path_factory.mktemp("club"), users=users, extras="add board", logins=LOGINS)


@pytest.fixture(scope="module")
async def stage(club):
    async with staged(club) as stage:
        yield stage


async def outcome(stage, *steps):
    trace = await run_flow(stage, flow_of(*steps))
    return "passed" if trace.passed else f"{trace.verdict.reason or 'failed'}: {trace.explanation}"


async def test_users_share_the_data_and_each_keeps_a_browser_of_their_own(stage):
    steps = [
        *[enter("Title", "Draft of alice"), be("bob"), sees("Holiday ideas"), sees("Tax papers", "hidden")],
        *[enter("Title", "From bob"), press("Add"), be("visitor"), {"expect": "url", "equals": "/login"}],
        *[be("alice"), {"expect": "value", "target": {"role": "textbox"}, "equals": "Draft of alice"}],
        *[
            press("Board", "link"),
            sees("From bob"),
            be("bob", same_page=True),
            {"expect": "url", "equals": "/board"},
        ],
        *[be("first"), goto("/"), sees("Tax papers")],
    ]

    assert await outcome(stage, *steps) == "passed"
    assert await outcome(stage, sees("Tax papers"), be("bob"), sees("From bob", "hidden")) == "passed"


async def test_a_password_is_reset_through_the_mail_and_the_old_login_then_cannot_run(stage):
    reset = [
        *[be("visitor"), *ASKING, {"do": "open_mail", "to": "BOB@example.com", "subject": "reset"}],
        {"read": "mail", "target": {"role": "main"}},
        {"expect": "holds", "that": "extract(mail[0].text, 'code is ([0-9]+)') == '481516'"},
        *[THE_LINK, enter("Password", "new-pass-2"), press("Save"), *logging_in("bob", "new-pass-2")],
        sees("Holiday ideas"),
    ]

    told = await outcome(stage, *reset, be("bob"))

    assert told.startswith(
        f"step-impossible: step {len(reset) + 1}. Go on as bob: The login (qa/bob.json) failed"
    )


async def test_a_clean_start_empties_the_mailbox(stage, request):
    assert await outcome(stage, *ASKING, {"do": "open_mail"}) == "passed"

    request.getfixturevalue("impatient")
    assert "none came. The mailbox is empty." in await outcome(stage, {"do": "open_mail"})


async def test_a_login_by_mail_takes_its_own_mail_and_leaves_the_flows(stage):
    steps = [*ASKING, be("dan"), IS_LOGGED_IN, {"do": "open_mail"}, sees("Reset your password")]

    assert await outcome(stage, *steps) == "passed"


async def test_an_app_that_misses_starttls_is_not_blamed_and_the_setting_is_named(tmp_path):
    async with staged(make_club(tmp_path, first=None, extras="starttls")) as stage:
        told = await outcome(stage, *ASKING, sees("Forgotten password"))

    assert told.startswith("write-blocked") and 'set mail_tls = "starttls"' in told


async def test_a_login_types_a_one_time_code_and_its_key_stays_masked(stage, monkeypatch):
    monkeypatch.setenv("CLUB_TOTP", f"otpauth://totp/Club:carol?secret={TOTP_KEY}")

    assert await outcome(stage, be("carol"), IS_LOGGED_IN) == "passed"
    assert TOTP_KEY not in printable(f"The key is {TOTP_KEY}")


async def test_a_model_is_told_as_whom_it_acts(stage):
    session = Session(stage, DESKTOP)
    await session.start_over()

    answer = await BATCH.run(session, Batch(steps=[be("bob")]))

    assert "Page / (Notes), as bob" in answer.text and "Holiday ideas" in answer.text


async def test_a_persona_begins_as_its_user_and_is_led_only_along_routes_of_that_user(stage, tmp_path):
    write_files(tmp_path, {"qa/personas/member.md": "---\nuser: bob\n---\nYou keep notes.\n"})
    session = ExplorerSession(stage, DESKTOP)
    session.persona, session.tracker = load_persona("member", tmp_path), tracker_in(tmp_path)

    assert "Page /board (Board), as bob" in await session.start_at(flow_of(be("bob"), goto("/board")))
    first_page = await session.start_at(flow_of(goto("/notes/0")))

    assert "Page / (Notes), as bob" in first_page and "Holiday ideas" in first_page
    assert await outcome(stage, *map(fields_of, session.steps), sees("Holiday ideas")) == "passed"


async def test_a_saved_state_logs_in_to_an_attached_app_and_stays_masked(tmp_path, site):
    session = os.urandom(16).hex()
    site.pages["/"] = lambda request: (
        200,
        f"{HEAD}<h1>{request.headers.get('Cookie', 'Nobody')}</h1><p></p>"
        "<script>document.querySelector('p').textContent = localStorage.theme ?? 'no theme'</script>",
    )
    state = {
        "cookies": [{"name": "id", "value": session, "domain": "127.0.0.1", "path": "/"}],
        "origins": [{"origin": site.url.rstrip("/"), "localStorage": [{"name": "theme", "value": "sepia"}]}],
    }
    (tmp_path / "state.json").write_text(json.dumps(state))
    loading = {"do": "load_state", "file": "state.json"}

    async with attached_stage(tmp_path, site.url) as stage:
        assert await outcome(stage, loading, goto("/"), sees("id="), sees("sepia")) == "passed"
        assert session not in str(await stage.driver.tree())
        assert await outcome(stage, sees("Nobody"), sees("no theme")) == "passed"


@pytest.mark.parametrize(
    "step", [CODE, {"do": "load_state", "file": "x"}, {"do": "load_state", "file": "${1}"}]
)
def test_a_model_may_use_neither_a_code_nor_a_saved_state(step):
    with pytest.raises(UsageError, match="reaches outside the app"):
        require_screen_only(flow_of(step).steps[0])


@pytest.mark.parametrize(
    ("step", "told"),
    [
        (
            be("eve"),
            'step 1, user: There is no user "eve". Choose from first, alice, bob, carol, dan, visitor',
        ),
        ({"do": "load_state", "file": "gone.json"}, "step 1, file: .*gone.json"),
        (CODE, "step 1, env: CLUB_TOTP holds neither a key"),
    ],
)
def test_a_flow_that_cannot_work_is_refused_before_the_app_starts(club, monkeypatch, step, told):
    monkeypatch.setenv("CLUB_TOTP", "not base 32!")
    with pytest.raises(UsageError, match=told):
        require_runnable(flow_of(step), find_project(club))


@pytest.mark.parametrize(
    ("config", "told"),
    [
        ('[app.users.visitor]\nlogin = "a.json"', '"visitor" is built in'),
        ('env = { PORT = "{port.mail}" }', "Set mail = true"),
        ('mail_tls = "starttls"', "Set mail = true"),
        ('mail = true\n[[app.services]]\nname = "mail"\nstart = "x"', 'the name "mail" is taken'),
    ],
)
def test_a_mistake_in_the_config_is_named(tmp_path, config, told):
    (tmp_path / "qaloop.toml").write_text(f'[app]\nstart = "x"\nurl = "http://127.0.0.1:{{port}}/"\n{config}')
    with pytest.raises(UsageError, match=told):
        find_project(tmp_path)
