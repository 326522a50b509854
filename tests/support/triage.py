"""Using the triage page as a person would."""

from playwright.async_api import expect

from tests.support.mornings import Morning
from tests.support.tickets import file_ticket


def with_tickets(folder, count):
    morning = Morning(folder).begin()
    for number in range(1, count + 1):
        file_ticket(morning.tracker, f"Fault {number}", night=morning.night)
    return morning.end()


async def opened(page, url, title):
    await page.goto(url)
    await expect(page.locator("#ticket h2")).to_contain_text(title)


async def keys(page, typed, then):
    """All at once, as a quick typist would; then waits for the page to say `then`."""
    await page.keyboard.type(typed)
    await expect(page.get_by_role("status")).to_contain_text(then)


async def shows(page, title):
    await expect(page.locator("#ticket h2")).to_contain_text(title)
