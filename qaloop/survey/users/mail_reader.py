"""Has the app send mail to its users, reads each kind of mail once, and follows its links."""

import re
from collections.abc import Callable
from urllib.parse import urlsplit

from qaloop.core.events import Notice
from qaloop.core.findings import Finding
from qaloop.core.flow import Flow
from qaloop.core.map import Move
from qaloop.core.polling import Poll
from qaloop.core.steps import As, Click, Type
from qaloop.core.text import one_line
from qaloop.core.urls import MAIL_PATH, has_token, origin_of
from qaloop.core.users import VISITOR
from qaloop.engine.mail import opening_of
from qaloop.engine.navigator import Navigator
from qaloop.engine.stage import Stage
from qaloop.sandbox.mailbox import Mail
from qaloop.sandbox.ports import is_local
from qaloop.screens.accounts import AccountForm
from qaloop.screens.controls import Control, controls_of
from qaloop.screens.places import address_of, is_in_page, place_of, place_of_path
from qaloop.screens.values import PLAIN_TEXT
from qaloop.screens.view import View
from qaloop.survey.users.arrival import Arrival, move_from, then
from qaloop.survey.walks import Walks
from qaloop.tracker.map import Offer

LIKELY_SECONDS, UNLIKELY_SECONDS = 3, 0.2
"""How long a write gets to bring a mail, by whether an address was entered. Many apps answer first."""
MOST_LINKS = 5
MOST_ALIKE = 3
"""A subject may hold what was typed, and so never be the same."""
_ADDRESS = re.compile(r"[^@\s]+@[^@\s]+")


def addresses_of_users(stage: Stage) -> dict[str, str]:
    """By user, where their login tells it."""
    logins = {name: login for name in stage.users.logged_in if (login := stage.users.login_of(name))}
    return {
        name: text
        for name, login in logins.items()
        for step in login.flow.steps
        if (text := step.text if isinstance(step, Type) else getattr(step, "to", None))
        and isinstance(text, str)
        and _ADDRESS.fullmatch(text)
    }


def links_in(mail: View, stage: Stage) -> list[Control]:
    """One for each place in the app. One with a token is what the mail is for, and comes first."""
    links: dict[str, Control] = {}
    for link in controls_of(mail):
        href = link.node.url
        address = href and not is_in_page(href) and address_of(href, mail.url, stage.sandbox.url)
        if address and not address.startswith(MAIL_PATH):
            links.setdefault(place_of(address), link)
    return sorted(links.values(), key=lambda link: not has_token(link.node.url or ""))


class MailReader:
    def __init__(self, stage: Stage, navigator: Navigator, walks: Walks, queue: Callable[..., None]) -> None:
        self._stage, self._navigator, self._walks, self._queue = stage, navigator, walks, queue
        self._is_on, self._mailbox = stage.project.config.app.mail, stage.sandbox.mailbox
        self._earlier: set[Mail] = set()
        self._forms: dict[str, tuple[Arrival, AccountForm]] = {}
        self._told: set[str] = set()

    def note_what_is_there(self) -> None:
        self._earlier = set(self._mailbox.mails)

    async def await_new(self, is_likely: bool, may_come: bool = True) -> list[Mail]:
        seconds = LIKELY_SECONDS if is_likely else UNLIKELY_SECONDS
        poll = Poll(seconds if self._is_on and may_come else 0, every=0.02)
        while True:
            new = [each for each in self._mailbox.mails if not (each in self._earlier or each.was_opened)]
            if new or not await poll.again():
                return new

    async def offer_new(self, here: Arrival, has_written: bool) -> None:
        mails = await self.await_new(bool(here.by and here.by.email), has_written)
        self.offer(mails, here.route, here.screen, here.by.distance if here.by else 0)

    def offer(self, mails: list[Mail], route: Flow, screen: str, distance: float) -> None:
        for step in map(opening_of, mails):
            kind, label = step.subject.partition(PLAIN_TEXT)[0], f'the mail "{step.subject}"'
            fields = {"route": then(route, step), "likeness": f"mail {kind[:12]}"}
            self._queue(Offer(move_from(screen, distance, "mail", kind, label, **fields), MOST_ALIKE))

    def offer_forms(self, here: Arrival, forms: list[AccountForm]) -> None:
        """A form that asks for an address sends nothing unless it gets a user's."""
        if self._is_on and forms:
            self._forms |= {f"{here.view.place} {each.form.key}": (here, each) for each in forms}
            self.offer_forms_again()

    def offer_forms_again(self) -> None:
        """For when there is a new user, too."""
        for user, email in list(addresses_of_users(self._stage).items())[:1]:
            for key, (here, each) in self._forms.items():
                # Their login may be what signs them up.
                way = (step for step in here.route.steps if not isinstance(step, As))
                route = Flow(steps=(*self._stage.users.opening(user), As(user=VISITOR), *way))
                label = f"{each.form}, with the address {email}"
                fields = {"route": route, "control": each.form.key, "email": email, "likeness": each.form.key}
                self._queue(Offer(here.move("fill", f"{key} mail", label, **fields), 1))

    async def make(self, move: Move) -> list[Finding]:
        await self._navigator.go(move.route)
        view = await self._navigator.look()
        self._tell_of_other_hosts(view)
        for link in links_in(view, self._stage)[:MOST_LINKS]:
            click = Click(target=(await self._stage.driver.identify(link.node.ref or "")).target)
            place = place_of_path(link.node.url or "")
            label, route = f"the link to {place or '/'} in {move.label}", then(move.route, click)
            self._queue(Offer(move_from(move.screen, 0, "follow", place, label, route=route)))
        return await self._walks.run_on_mail(move.route)

    def _tell_of_other_hosts(self, mail: View) -> None:
        """That is the sandbox's setting at fault, and not the app."""
        own = origin_of(self._stage.sandbox.url)
        for url in (
            node.url for node in mail.tree.walk() if node.url and re.match("https?://[^[]", node.url)
        ):
            origin = origin_of(url)
            if origin not in (own, *self._told) and (
                has_token(url) or is_local(urlsplit(url).hostname or "")
            ):
                self._told.add(origin)
                text = (
                    f'A link in the mail "{one_line(mail.tree.name, 80)}" leads to {origin}, and was not '
                    "followed. If it is meant for the app, give the app its own address, as in app.url, "
                    "under [app.env]."
                )
                self._stage.emit(Notice(text=text))
