"""A fix may end in 403 or 404 where the ticket asks for that, and nowhere else."""

import pytest

from qaloop.core.flow import Flow
from qaloop.core.steps import As, ExpectHidden, ExpectVisible, ExpectWalker, Goto
from qaloop.core.targets import Target
from qaloop.walkers.failed_request import UNKNOWN
from tests.support.fixing import Swap, open_judging
from tests.support.projects import make_project, only_walkers
from tests.support.site import HEAD
from tests.support.tickets import file_ticket

pytestmark = pytest.mark.xdist_group("refused-pages")

SERVER = f"""import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        is_ann = self.path == "/login" or "ann" in self.headers.get("Cookie", "")
        pages = {{"/": (200, "Shop"), "/login": (200, "Hello"), "/sales": (503, "Broken")}}
        pages["/diary"] = (200, "Dear diary")
        status, text = pages.get(self.path, (500, "Oops"))
        self.send_response(status)
        self.send_header("Content-Type", "text/html")
        if is_ann:
            self.send_header("Set-Cookie", "user=ann")
        self.end_headers()
        self.wfile.write(({HEAD!r} + f"<h1>{{text}}</h1>").encode())

ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""
FILES = {"server.py": SERVER, "qa/login.json": Flow(steps=(Goto(url="/login"),)).to_json()}
CONFIG = f"""{only_walkers("failed-request")}
[app]
start = "python3 server.py {{port}}"
url = "http://127.0.0.1:{{port}}/"
login = "qa/login.json"
[fix]
gate = "true"
"""
DIARY = Target(text="Dear diary")
TO_A_VISITOR = (As(user="visitor", same_page=True), ExpectHidden(target=DIARY))
TICKETS = {
    "no page": ("/gone", ExpectWalker(walker="failed-request", fault=f"{UNKNOWN} 500")),
    "broken page": ("/sales", ExpectWalker(walker="failed-request", fault="GET /sales 503")),
    "leak": ("/diary", ExpectVisible(target=DIARY), *TO_A_VISITOR),
    "leak, with no owner": ("/diary", *TO_A_VISITOR),
}
FOR_ANN = Swap('(200, "Dear diary")', '(200, "Dear diary") if is_ann else (403, "No")')


@pytest.fixture(scope="module")
async def judging(tmp_path_factory):
    async with open_judging(make_project(tmp_path_factory.mktemp("refused"), FILES, CONFIG)) as judging:
        judging.tickets = {
            name: file_ticket(
                judging.tracker,
                name,
                walker=getattr(steps[-1], "walker", None),
                category="access" if "leak" in name else "error",
                url=url,
                targets=(),
                flow=Flow(steps=(Goto(url=url), *steps)),
            )
            for name, (url, *steps) in TICKETS.items()
        }
        yield judging


@pytest.mark.parametrize(
    ("ticket", "edit", "refusal"),
    [
        ("no page", Swap('(500, "Oops")', '(404, "No such page")'), None),
        ("no page", Swap('(500, "Oops")', '(403, "No")'), "/gone answers 403"),
        ("broken page", Swap('(503, "Broken")', '(404, "No such page")'), "/sales answers 404"),
        ("leak", FOR_ANN, None),
        ("leak", Swap('(200, "Dear diary")', '(403, "No")'), '"Dear diary" to be visible'),
        ("leak, with no owner", FOR_ANN, "/diary answers 403"),
    ],
    ids=[
        "404 for no page",
        "403 for no page",
        "page deleted",
        "403 for others",
        "403 for all",
        "owner unseen",
    ],
)
async def test_a_refusal_is_a_fix_only_where_the_ticket_asks_for_one(judging, ticket, edit, refusal):
    found = (await judging.judge(judging.tickets[ticket], {"server.py": edit})).receipt.refusal
    assert (found and refusal in found.observed) if refusal else found is None, found
