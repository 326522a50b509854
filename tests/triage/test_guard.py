import socket
from urllib.parse import urlsplit

import httpx2
import pytest

from qaloop.core.urls import origin_of
from tests.support.command_line import qaloop, start_qaloop
from tests.support.mornings import Morning

DISMISS = {"action": "dismiss", "tickets": [1]}


@pytest.fixture
def morning(tmp_path):
    morning = Morning(tmp_path).begin()
    morning.file("Save is cut off")
    return morning.end()


def status_of(url, body=None, **headers):
    return httpx2.request(
        "POST" if body else "GET", url, json=body, headers=headers, trust_env=False
    ).status_code


def test_only_the_page_itself_reads_or_changes_the_tracker(morning, serve):
    url = serve(morning)
    own = origin_of(url)
    refused = [
        status_of(f"{own}/"),
        status_of(f"{own}/wrong/tickets/1"),
        status_of(f"{url[:-2]}/tickets/1"),
        status_of(f"{url}tickets/1", Host=f"shop.example:{urlsplit(url).port}"),
        status_of(f"{url}tickets/1", Origin="http://shop.example"),
        status_of(f"{url}act", DISMISS),
        status_of(f"{url}act", DISMISS, Origin="null"),
        status_of(f"{url}act", DISMISS, Origin="http://127.0.0.1:1"),
    ]
    assert refused == [403] * len(refused)
    assert morning.tracker.tickets.get(1).state == "open"
    assert (status_of(f"{url}tickets/1"), status_of(f"{url}act", DISMISS, Origin=own)) == (200, 200)
    assert morning.tracker.tickets.get(1).state == "dismissed"


def test_no_file_but_evidence_is_served(morning, serve):
    url = serve(morning)
    paths = ("tickets/1/evidence/screenshot.png", "tracker.db", "%2e%2e/qaloop.toml")
    assert [status_of(f"{url}files/{path}") for path in paths] == [200, 404, 404]


def test_a_bad_request_is_refused_and_changes_nothing(morning, serve):
    url = serve(morning)
    bodies = [{"action": "burn"}, DISMISS | {"tickets": [1, 10**30]}, DISMISS | {"text": "x" * 2_000_000}]
    assert [status_of(f"{url}act", body, Origin=origin_of(url)) for body in bodies] == [400, 400, 413]
    assert morning.tracker.tickets.get(1).state == "open"


async def test_another_site_can_neither_frame_the_page_nor_load_its_pictures(morning, serve, site, page):
    url = serve(morning)
    site.pages["/"] = f'<iframe src="{url}"></iframe><img src="{url}files/tickets/1/evidence/screenshot.png">'
    await page.goto(site.url)
    assert await page.locator("img").evaluate("img => img.naturalWidth") == 0
    assert page.frames[1].url != url


def test_the_command_prints_its_address_and_serves_until_it_is_ended(morning):
    with start_qaloop(morning.folder, "triage") as process:
        try:
            assert status_of(process.stdout.readline().strip()) == 200
        finally:
            process.terminate()
        assert "Traceback" not in process.communicate()[1]


def test_a_port_in_use_is_named(morning):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ran = qaloop(morning.folder, "triage", "--port", taken.getsockname()[1])
    assert ran.exit_code == 3
    assert "already in use" in ran.err
