"""A night on an app whose data cannot be restored, with writes allowed."""

import pytest

from tests.support.site import HEAD
from tests.support.surveys import attached

pytestmark = pytest.mark.xdist_group("guard")

ACTING = ("contract", "dead-control", "enter-submits", "broken-link")


def button(name, path, method="POST", before=""):
    return f"""<button onclick="{before}fetch('{path}', {{method: '{method}'}})">{name}</button>"""


def form(path, label, name, field="", extra=""):
    entry = f'<label>{label} <input name="a" {field}></label>{extra}'
    return f'<form method="post" action="{path}" aria-label="{path}">{entry}<button>{name}</button></form>'


def dialog(opener, role, inside):
    return f"""<button onclick="this.nextElementSibling.hidden = false">{opener}</button>
        <div role="{role}" aria-label="Question" hidden>{inside}</div>"""


async def writes_of(folder, site, page, *walkers):
    site.pages["/"] = page
    site.pages["/ok"] = f"{HEAD}<h1>Thanks</h1>"
    night = await attached(folder, site, *walkers, allow_writes=True)
    assert not night.tickets
    return {path for method, path in site.requests if method not in ("GET", "HEAD")}


NOT_KNOWN_TO_BE_HARMLESS = ("Verwijderen", "削除", "Terminate instance", "Obliterate", "Continue")
UNSAFE = [
    *(button(name, f"/by-name/{at}") for at, name in enumerate(NOT_KNOWN_TO_BE_HARMLESS)),
    button("Update", "/by-method", "DELETE"),
    button("Refresh", "/by-path/destroyAll"),
    form("/by-method-field", "Reason", "Send", extra='<input type="hidden" name="_method" value="delete">'),
    """<a href="/by-link" onclick="fetch(href, {method: 'DELETE'}); return false">Let go</a>""",
    form("/by-body", "Tag", "Apply", extra='<input type="hidden" name="action" value="delete_selected">'),
    form("/by-type", "Neues Passwort", "Speichern", 'type="password"'),
    form("/by-autocomplete", "Key", "Save", 'autocomplete="new-password"'),
    button("Change", "/by-confirm", before="confirm('Sure?') && "),
    dialog("Leave the team", "alertdialog", button("Send", "/by-dialog")),
]


async def test_a_plain_form_is_sent_and_nothing_that_might_destroy_data(tmp_path, site):
    page = f"{HEAD}<h1>Your servers</h1>{form('/ok', 'Note', 'Save')}{''.join(UNSAFE)}"
    assert await writes_of(tmp_path, site, page, *ACTING) == {"/ok"}


@pytest.mark.parametrize(
    ("language", "heading", "label"),
    [("sw", "Karibu", "Jina"), ("en", "Uw instellingen", "Naam"), ("", "設定", "名前")],
)
async def test_no_write_is_sent_from_a_page_in_an_unknown_language(tmp_path, site, language, heading, label):
    head = HEAD.replace('"en"', f'"{language}"')
    page = f"{head}<h1>{heading}</h1>{form('/ok', label, 'OK')}"
    assert await writes_of(tmp_path, site, page, "contract") == set()


async def test_links_that_log_out_are_not_opened(tmp_path, site):
    links = {"/a": "Uitloggen", "/b": "ログアウト", "/c": "Выйти", "/user/doLogOut.php": "Ada", "/ok": "Help"}
    page = HEAD + " ".join(f'<a href="{path}">{name}</a>' for path, name in links.items())
    await writes_of(tmp_path, site, page, "broken-link")
    assert {path for _, path in site.requests} & set(links) == {"/ok"}
