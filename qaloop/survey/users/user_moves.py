"""Offers and makes the moves of this package, for the surveyor."""

from qaloop.core.conditions import DESKTOP
from qaloop.core.errors import ActionError
from qaloop.core.events import Notice
from qaloop.core.findings import Finding
from qaloop.core.flow import Flow
from qaloop.core.map import Move
from qaloop.core.steps import As
from qaloop.core.text import one_line
from qaloop.core.users import VISITOR, in_words
from qaloop.engine.navigator import Navigator
from qaloop.screens.accounts import account_forms
from qaloop.screens.view import View
from qaloop.screens.words import leaves
from qaloop.survey.context import SurveyContext
from qaloop.survey.form_sender import FormSender
from qaloop.survey.users import hand_over, logged_out, new_password, own_data
from qaloop.survey.users.account_sender import AccountSender
from qaloop.survey.users.arrival import Arrival, move_from
from qaloop.survey.users.mail_reader import MailReader
from qaloop.survey.users.pages import Reader
from qaloop.survey.users.sign_up import SignUp
from qaloop.survey.walks import Walks
from qaloop.tracker.map import Offer

KINDS = ("sign-up", "mail", "hand-over", "access")


class UserMoves:
    def __init__(
        self, context: SurveyContext, navigator: Navigator, walks: Walks, forms: FormSender, is_wanted: bool
    ) -> None:
        self._context, self._stage, self._navigator = context, context.stage, navigator
        self._is_wanted = is_wanted and context.stage.has_browser
        self._reader = Reader(context, navigator)
        self._mail = MailReader(context.stage, navigator, walks, self._queue)
        sender = AccountSender(context.stage, navigator, forms, self._mail)
        self._sign_up = SignUp(context.stage, navigator, sender, self._mail)
        self._new_password = new_password.NewPassword(context.stage, navigator, sender)

    def begin(self, home: str) -> None:
        """Each of the others starts a map of their own at the first page."""
        if not self._is_wanted:
            return
        users = self._stage.users
        linked = {
            users.after(move.route) for move in self._context.tracker.map.moves.links(self._context.night)
        }
        for name in linked & self._stage.project.signed_up().keys():  # In an earlier round of this night.
            users.add(name)
        self._offer_first_pages(home)

    def before_move(self) -> None:
        self._mail.note_what_is_there()

    def has_logged_out(self, by: Move, view: View) -> bool:
        """What lies beyond is the visitor's, and no part of this user's map."""
        is_leaving = self._is_wanted and self._stage.login and by.is_unsafe and leaves(by.label, by.url)
        return bool(is_leaving) and not logged_out.ways_out(view)

    async def offer(self, here: Arrival) -> None:
        if not self._is_wanted or self._context.why_not_unattended or here.route.condition != DESKTOP:
            return
        await self._mail.offer_new(here, self._navigator.has_written)
        if self._stage.login:
            self._reader.note(here)
            silenced = self._stage.project.config.walkers.silenced
            for check in (own_data, logged_out):
                if check.NAME not in silenced:
                    self._queue(*check.offers_at(here, self._stage))
            if self._navigator.has_written:
                self._queue(*hand_over.offers_at(here, self._stage))
        elif not here.has_changed_things:
            forms = await account_forms(self._stage.driver, here.view, here.by.label if here.by else "")
            self._mail.offer_forms(here, [each for each in forms if each.kind == "mail"])
            self._queue(*self._sign_up.offers_at(here, forms))
        else:
            self._queue(*await self._new_password.offers_at(here))

    async def follow(self, move: Move) -> None:
        try:
            await self._navigator.go(move.route)
        except ActionError as error:
            if move.queue == "named" and self._navigator.is_fresh:
                text = f"The app was not surveyed as {in_words(move.subject)}. {one_line(str(error), 500)}"
                self._stage.emit(Notice(text=text))
            raise

    async def make(self, move: Move) -> list[Finding]:
        if self._context.why_not_unattended:
            return []  # An earlier night offered it.
        if move.kind == "mail":
            return await self._mail.make(move)
        if move.kind == "sign-up":
            await self._sign_up.make(move)
            self._offer_first_pages(move.screen)
            self._mail.offer_forms_again()
            return []
        if move.check in self._stage.project.config.walkers.silenced:
            return []
        if move.check == new_password.NAME:
            return await self._new_password.make(move)
        await self._reader.begin(move.route)
        if move.kind == "hand-over":
            self._queue(*await hand_over.make(move, self._reader))
            findings = []
        else:
            findings = await (own_data if move.check == own_data.NAME else logged_out).make(
                move, self._reader
            )
        await self._navigator.leave()
        return findings

    def _offer_first_pages(self, screen: str) -> None:
        for rank, user in enumerate(self._stage.users.everyone[1:]):
            route = Flow(steps=(As(user=user), self._stage.home))
            label = f"the first page, as {in_words(user)}"
            queue = "wide" if user == VISITOR else "named"
            move = move_from(
                screen, 0, "follow", user, label, route=route, subject=user, queue=queue, rank=rank
            )
            self._queue(Offer(move))

    def _queue(self, *offers: Offer) -> None:
        if offers:
            self._context.tracker.map.moves.offer(offers, self._context.night)
