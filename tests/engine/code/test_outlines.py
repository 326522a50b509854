"""What is read from source files: routes, and whose code a file is."""

from pathlib import Path

import pytest

from qaloop.core.code import FileReach
from qaloop.core.missed_code import missed_code
from qaloop.engine.code.javascript import ParsedScript
from qaloop.engine.code.own_code import OwnCode
from qaloop.engine.code.python import PythonFile
from qaloop.engine.code.scripts import unmapped

URLS = b"""urlpatterns = [
    path("seen/", views.seen),
    path("unseen/", login_required(views.unseen)),
    path("orders/", views.Orders.as_view()),
    path("inherited/", views.Inherited.as_view()),
    path("library/", LoginView.as_view()),
    path("more/", include(unseen)),
]"""
VIEWS = b"""def seen(request):
    return 1
def unseen(request):
    return 2
class Orders(View):
    def get(self, request):
        return 3
class Inherited(FormView):
    def form_valid(self, form):
        return 4
"""
EXPRESS = """app.get("/seen", (request, response) => {
  response.end();
});
app.post("/unseen", check, (request, response) => response.end());
app.delete("/named", remove);
function remove() { items.pop(); }
axios.get("/api/items", options);
"""


def missed_routes(*files):
    reached = [FileReach(outline=outline, reached=positions) for outline, positions in files]
    return [route.pattern for file in missed_code(reached) for route in file.routes]


def test_a_route_in_a_table_is_missed_only_if_its_handler_is_known_not_to_have_run():
    urls, views = PythonFile("urls.py", URLS).outline, PythonFile("views.py", VIEWS).outline
    assert missed_routes((urls, {"1"}), (views, {"2"})) == ["unseen/", "orders/"]


def test_a_route_that_a_script_declares_is_missed_but_a_request_that_it_sends_is_no_route():
    [outline] = unmapped(ParsedScript(EXPRESS), "server.js").outlines
    assert missed_routes((outline, {"2.0"})) == ["POST /unseen", "DELETE /named"]


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("/shop/static/basket.js", "static/basket.js"),
        ("/shop/static/jquery.min.js", None),
        ("/shop/static/vendor/select.js", None),
        ("/shop/.venv/lib/site-packages/flask/app.py", None),
        ("/env/site-packages/django/contrib/admin/sites.py", "django/contrib/admin/sites.py"),
        ("/env/site-packages/django/contrib/admindocs/views.py", None),
        ("/env/site-packages/django/contrib/admin/static/vendor/jquery.js", None),
        ("/shop/node_modules/@acme/date-picker/index.js", "@acme/date-picker/index.js"),
        ("/shop/node_modules/@acme/date-picker/node_modules/ms/index.js", None),
        ("/usr/lib/python3.11/json/decoder.py", None),
    ],
)
def test_only_the_project_and_the_packages_that_it_names_are_own_code(path, name):
    own = OwnCode(Path("/shop"), ["static/jquery.min.js"], ["django.contrib.admin", "@acme/date-picker"], [])
    assert own.name_of(Path(path)) == name
