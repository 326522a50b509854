from qaloop.core.steps import Click, Goto
from qaloop.core.targets import Target
from qaloop.engine.navigator import Navigator
from qaloop.rules.data.checks import as_labelled
from qaloop.rules.data.learning import learn
from qaloop.rules.data.probe import Probe
from tests.support.data_checks import staged
from tests.support.projects import STATIC, make_project
from tests.support.site import HEAD

# No link leads back to the list, and the form stays filled in once it is saved.
SHELF = """<main id="app"></main><script>
const stored = () => JSON.parse(localStorage.books ?? '["Emma", "Ulysses"]');
const screens = {
  "": () => `<button onclick="location.hash = '/books/'">Books</button>`,
  "#/books/": () => `<button onclick="location.hash = '/books/add/'">New</button>
    <ul>${stored().map((title) => `<li>${title}</li>`).join("")}</ul>`,
  "#/books/add/": () => `<form onsubmit="save(this); return false"><input name="title" aria-label="Title">
    <button>Save and add another</button> <button>Save</button> <a href="#" class="btn-danger">Cancel</a>
    </form><p id="said"></p>`,
};
function save(form) {
  localStorage.SHELF = JSON.stringify([...stored(), form.elements.title.value]);
  said.textContent = WORDS;
}
(onhashchange = () => (app.innerHTML = screens[location.hash]()))();
</script>"""
ROUTE = (Goto(url="/"), *(Click(target=Target(role="button", name=name)) for name in ("Books", "New")))


async def editor_of(stage):
    async def on_error(route):
        raise AssertionError(route)

    probe = Probe(stage, Navigator(stage), on_error)
    await probe.go(ROUTE)
    [form] = await probe.forms()
    return await learn(probe, ROUTE, form.key)


def shelf(folder, key, words):
    page = SHELF.replace("SHELF", key).replace("WORDS", words)
    return make_project(folder, {"index.html": HEAD + page}, STATIC)


async def test_a_record_is_found_in_a_list_on_the_way_to_its_form_and_a_red_link_is_no_complaint(tmp_path):
    async with staged(shelf(tmp_path, "books", '"Added"')) as stage:
        editor = await editor_of(stage)
    assert (editor.name.label, editor.button.name) == ("Title", "Save")
    assert editor.ways.listing[0] == Goto(url="/#/books/")


async def test_two_buttons_are_not_alike_merely_because_neither_shows_a_result(tmp_path):
    async with staged(shelf(tmp_path, "elsewhere", '""')) as stage:
        editor = await editor_of(stage)
        assert not editor.name
        assert [rule async for rule in as_labelled.infer(editor)] == []
