"""The users of a stage: who there is, who acts now, and the `as` step."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qaloop.core.errors import ActionError, AppError, UsageError
from qaloop.core.flow import Flow
from qaloop.core.steps import As, Goto
from qaloop.core.users import FIRST, VISITOR, user_after
from qaloop.engine.login import Login

if TYPE_CHECKING:
    from qaloop.engine.stage import Stage


class Users:
    def __init__(self, stage: Stage) -> None:
        self._stage, self._project = stage, stage.project
        flows, named = self._project.logins(), self._project.config.app.users
        own = flows.get(FIRST)
        twins = [name for name, flow in flows.items() if own and name != FIRST and flow.steps == own.steps]
        self.first = [*twins, FIRST][0] if own else VISITOR
        """A user whose login is that of `app.login` gives the first user a name."""
        self.current = self.first
        self.logged_in = list(dict.fromkeys([*[self.first] * bool(own), *named]))
        """Those whom the config names, and those who have signed up in this round."""
        self._shut_out: set[str] = set()
        """Those whose last login failed, and who must not pass for logged in."""
        self._logins = {name: Login(stage, flows[name], name) for name in self.logged_in}

    @property
    def everyone(self) -> list[str]:
        """The first comes first. Where the app has no browser of qaloop's, there is no other."""
        others = [*self.logged_in, VISITOR] if self._stage.has_browser else []
        return list(dict.fromkeys([self.first, *others]))

    def named(self, name: str) -> str:
        return self.first if name == FIRST else name

    def after(self, route: Flow) -> str:
        return self.named(user_after(route.steps))

    def opening(self, name: str) -> tuple[As, ...]:
        """What a route begins with, for that user to act."""
        return () if name == self.first else (As(user=name),)

    def login_of(self, name: str) -> Login | None:
        """A user who signed up on an earlier night is known too, since tickets name them."""
        if name not in self._logins and name != VISITOR and (flow := self._project.logins().get(name)):
            self._logins[name] = Login(self._stage, flow, name)
        return self._logins.get(name)

    def add(self, name: str) -> None:
        """For one whose flow has just been stored."""
        self._logins.pop(name, None)
        self.logged_in = list(dict.fromkeys([*self.logged_in, name]))

    async def switch(self, step: As) -> None:
        """Leaves a user who has acted before on the page where they were, and any other on the first."""
        stage, name = self._stage, self.named(step.user)
        try:
            self._project.require_user(name)
        except UsageError as error:
            raise ActionError(f"{step}: {error}") from error
        browser, address = stage.browser_for(step), await stage.driver.location()
        is_new = await browser.switch_profile("" if name == self.first else name)
        self.current = name
        is_new |= name in self._shut_out
        if is_new and (login := self.login_of(name)):
            self._shut_out.add(name)
            try:
                with stage.limits.logging_in():
                    await login.log_in()
            except AppError as error:
                await stage.require_alive()
                raise ActionError(str(error)) from error  # The steps before it may have locked them out.
            self._shut_out.remove(name)
        if step.same_page:
            await stage.open_page(Goto(url=address))
        elif is_new or not (await stage.driver.location()).startswith(("/", "http")):
            await stage.perform(stage.home)
