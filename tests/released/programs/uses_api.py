"""Uses the shop through `qaloop.api`. The arguments are its address and a flow that passes."""

import sys

from pytest import raises

from qaloop.api import App, Locator, open_app
from qaloop.core.errors import ActionError, CannotRun, QaloopError, UsageError

with open_app(".", url=sys.argv[1], allow_writes=False, allow_remote=False, update=False) as app:
    assert isinstance(app, App)
    app.reset(viewport=(800, 600), theme="dark")
    app.goto("/search.html")
    field = app.get(role="textbox", name="Search")
    assert isinstance(field, Locator) and field.target.name == "Search"
    field.type("pear")
    app.get(css="body").get(role="button", name="Find").click()
    app.get(role="status").expect("text", equals="0 found")
    field.do("hover")
    app.press("Tab")
    app.step(expect="value", target=field, equals="pear")
    assert (field.count, field.value, app.get(role="status").text) == (1, "pear", "0 found")
    assert app.location == "/search.html" and app.screenshot().startswith(b"\x89PNG")
    with raises(AssertionError):
        field.expect("value", equals="plum")
    with raises(ActionError) as missing:
        app.get(role="button", name="Nowhere").click()
    with raises(UsageError) as wrong:
        app.step(do="fly")
    assert isinstance(missing.value, CannotRun) and isinstance(wrong.value, QaloopError)
    assert (missing.value.exit_code, wrong.value.exit_code) == (3, 2)
    app.replay(sys.argv[2])
