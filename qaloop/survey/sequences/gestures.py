"""Extends a sequence by one gesture, which may be several moves: a form is filled in and sent."""

from collections.abc import Callable, Sequence
from typing import Any, get_args

from qaloop.core import steps
from qaloop.core.errors import ActionError
from qaloop.core.signals import SignalReader
from qaloop.core.targets import Target
from qaloop.core.urls import MAIL_PATH
from qaloop.core.users import VISITOR
from qaloop.drivers.protocol import Identity
from qaloop.engine.mail import opening_of
from qaloop.screens.filling import hint_for, hints_for, takes_text
from qaloop.screens.lists import how_many_ticked, row_ticks
from qaloop.screens.shortcuts import shortcuts_on
from qaloop.screens.spots import Spot
from qaloop.screens.uploads import Fit, endings_for, upload_of
from qaloop.screens.values import Hint, edges_for, fresh_word
from qaloop.screens.view import View
from qaloop.screens.words import SUBMITTING
from qaloop.survey.context import SurveyContext
from qaloop.survey.form_sender import FormSender
from qaloop.survey.sequences.chooser import Chooser
from qaloop.survey.sequences.novelty import general_place, state_of
from qaloop.survey.sequences.options import Option, options_on
from qaloop.survey.sequences.player import Player, SequenceOver
from qaloop.survey.sequences.rule_runner import RuleRunner

FILE_FIELD = Target(css="input[type=file]")
POINTING: dict[str, Callable[..., steps.Action]] = {
    "click": steps.Click,
    "link": steps.Click,
    "double-click": steps.DoubleClick,
    "right-click": steps.RightClick,
    "hover": steps.Hover,
}
RELOADS_IF_SLOW = 0.1
MOST_TICKS = 12
MOST_JUMPS = 8
"""On offer at one time."""
MOST_REMEMBERED = 2000


class Gestures:
    def __init__(self, context: SurveyContext, player: Player, rules: RuleRunner) -> None:
        stage, rng, self._corpus = context.stage, context.rng, context.corpus
        self._stage, self._driver, self._player, self._rng = stage, stage.driver, player, rng
        self._rules = rules
        self.count_hits: Callable[[], int] = lambda: 0
        """How many moves have run the code under test. Gestures that add to it are favoured."""
        self._chooser = Chooser(rng, stage.project.config.survey.guided)
        self._forms = FormSender(stage.driver, player, rng)
        self._signals = SignalReader(stage.driver.signals)
        self._unseen: dict[str, list[Option]] = {}
        """For each build of screen, the options that its tree does not show."""
        self._links: dict[str, Option] = {}
        self._asking: set[str] = set()
        """The options that have raised a native dialog."""

    def begin(self, sequence: str) -> None:
        self._chooser.begin(sequence)

    async def make_one(self) -> None:
        before = await self._player.look()
        states = (state_of(before), self._player.last_code)
        option = self._chooser.choose(await self._options(before), states)
        self._signals.fresh()
        discoveries, hits = self._corpus.discoveries, self.count_hits()
        try:
            await self._make(option)
        except ActionError:
            self._chooser.learn(option, had_effect=False)
            return
        except SequenceOver:
            if await self._stage.has_server_trouble():
                self._chooser.shun(option)
            raise
        after, signals = await self._player.look(), self._signals.fresh()
        has_changed = (after.url, after.content) != (before.url, before.content)
        had_effect = has_changed or bool(signals or self._player.last_code)
        self._chooser.learn(option, had_effect, self._corpus.discoveries > discoveries)
        if self.count_hits() > hits:
            self._chooser.favour(option)
        if any(signal.kind == "dialog" and signal.resource in ("confirm", "prompt") for signal in signals):
            self._asking.add(option.key)
        if any(signal.kind == "dialog" and signal.resource == "file" for signal in signals):
            unseen = self._unseen.setdefault(_build_of(before), [])
            opener = getattr(self._player.steps[-1].action, "target", None)
            if opener and not any(each.kind == "upload" for each in unseen):  # Its field is not on the page.
                unseen += _uploads(opener, before)

    async def _options(self, view: View) -> list[Option]:
        capabilities = self._driver.capabilities
        if view.is_outside or not any(spot.is_control for spot in view.spots):  # A dead end.
            ways_out = [Option("back"), Option("jump", "home", detail=self._stage.home.url)]
            return ways_out if "addresses" in capabilities else [Option("key", "Escape", detail="Escape")]
        options = options_on(view, self._stage.sandbox.url, capabilities)
        if self._stage.is_slow_to_load and self._rng.random() > RELOADS_IF_SLOW:
            options = [each for each in options if each.kind != "reload"]
        if len(self._unseen) > MOST_REMEMBERED or len(self._links) > MOST_REMEMBERED:
            self._unseen, self._links = {}, {}
        if (build := _build_of(view)) not in self._unseen:
            keys = await shortcuts_on(self._driver, view) if "keys" in capabilities else []
            self._unseen[build] = [Option("shortcut", key, detail=key) for key in keys]
            if "dom" in capabilities:
                for nth in range(len(await self._driver.find(FILE_FIELD))):
                    self._unseen[build] += _uploads(FILE_FIELD.model_copy(update={"nth": nth}), view)
        is_a_mail = view.url.startswith(MAIL_PATH)  # Its links hold tokens, which do not last.
        here = {each.subject: each for each in options if each.kind == "link" and not is_a_mail}
        self._links |= {
            subject: Option("jump", subject, detail=link.detail) for subject, link in here.items()
        }
        return [
            *options,
            *self._unseen[build],
            *self._jumps(here),
            *self._rules.options(view),
            *self._of_users(),
        ]

    def _of_users(self) -> list[Option]:
        """To pass to another user, on this page or on their own, and to read a mail that has come."""
        users, mails = self._stage.users, self._stage.sandbox.mailbox.mails
        if not self._stage.has_browser:
            return []
        names = users.logged_in if len(users.logged_in) > 1 or users.current == VISITOR else []
        others = (name for name in names if name != users.current)
        passing = [
            Option("as", f"{name} {where}", detail=name) for name in others for where in ("here", "there")
        ]
        unread = (opening_of(each) for each in mails[-1:] if not each.was_opened)
        return [*passing, *(Option("mail", step.subject, detail=step.to or "") for step in unread)]

    def _jumps(self, here: dict[str, Option]) -> list[Option]:
        """To addresses that other screens have linked to. Those that were never followed come first."""
        others = [each for subject, each in self._links.items() if subject not in here]
        tried = self._chooser.has_tried
        jumps = [each for each in others if not (tried(each.key) or tried(f"link {each.subject}"))] or others
        return self._rng.sample(jumps, min(len(jumps), MOST_JUMPS))

    async def _make(self, option: Option) -> None:
        act, rng = self._player.act, self._rng
        match option:
            case Option(form=form) if form:
                view = await self._player.look()
                # Beside rows that can be ticked, a form of choices alone is most likely an action on them.
                is_for_rows = not any(map(takes_text, form.fields)) and how_many_ticked(view) == "none"
                if is_for_rows and rng.random() < 0.8:
                    await self._tick(row_ticks(view), rng.choice([1, 2]))
                await self._forms.send(form, has_edge=option.kind == "send-edge")
            case Option(field=field) if field:
                [hint] = await hints_for(self._driver, [field])
                if option.kind == "choose" and field.node.role == "combobox" and not field.node.children:
                    await self._point(steps.Click, option)
                elif option.kind == "choose" or rng.random() < 0.8:
                    await self._forms.fill(field, hint, is_edge=rng.random() < 0.4)
                if option.kind == "type":
                    await self._point(steps.Press, option, key=option.detail)
            case Option(kind="rule"):
                await self._rules.run(option.subject)
            case Option(kind="as"):
                await act(steps.As(user=option.detail, same_page=option.subject.endswith(" here")))
            case Option(kind="mail"):
                await act(steps.OpenMail(to=option.detail, subject=option.subject))
            case Option(kind="tick"):
                await self._tick(option.spots, 2 if option.detail == "several" else MOST_TICKS)
            case Option(kind="drag"):
                await self._drag(option)
            case Option(target=target) if target:
                await self._upload(target, option.detail)
            case Option(kind="key" | "shortcut"):
                await act(steps.Press(key=option.detail))
            case Option(kind="jump"):
                await act(steps.Goto(url=option.detail))
            case Option(kind="back" | "reload"):
                await act(steps.Back() if option.kind == "back" else steps.Reload())
            case Option(kind="scroll"):
                await act(steps.Scroll(dy=rng.choice([-5000, 600, 5000])))
            case _:
                await self._point(POINTING[option.kind], option, **self._reply_to_dialog(option))

    async def _point(self, action: Callable[..., steps.Action], option: Option, **more: Any) -> None:
        spots = option.spots  # The first and the last of a list are the likeliest to go wrong.
        identity = await self._identify(self._rng.choice([spots[0], spots[-1], self._rng.choice(spots)]))
        await self._player.act(action(target=identity.target, **more), [identity])

    def _reply_to_dialog(self, option: Option) -> dict[str, str]:
        if option.key not in self._asking:
            return {}
        edge = self._rng.choice(edges_for("textbox", "", Hint()))
        return self._rng.choice(
            [{"dialog": "dismiss"}, {"answer": fresh_word(self._rng)}, {"answer": edge}, {}]
        )

    async def _tick(self, ticks: Sequence[Spot], count: int) -> None:
        unticked = [spot for spot in ticks if "checked" not in spot.node.states]
        for spot in (
            unticked[:count] if count == MOST_TICKS else self._rng.sample(unticked, min(count, len(unticked)))
        ):
            identity = await self._identify(spot)
            await self._player.act(steps.SetValue(target=identity.target, value=True), [identity])

    async def _drag(self, option: Option) -> None:
        rng, spot = self._rng, self._rng.choice(option.spots)
        identity, view = await self._identify(spot), await self._player.look()
        copies = [each for each in option.spots if each is not spot]
        others = [each for each in view.spots if each.node.ref and each is not spot and not each.is_in_frame]
        if goals := rng.choice([copies, others, []]):
            drag = steps.Drag(target=identity.target, to=(await self._identify(rng.choice(goals))).target)
        else:
            dx, dy = rng.choice([(0, 90), (0, -90), (250, 0), (-250, 0), (400, 100)])
            drag = steps.Drag(target=identity.target, dx=dx, dy=dy)
        await self._player.act(drag, [identity])

    async def _upload(self, target: Target, fit: Any) -> None:
        if not (found := await self._driver.find(target)):
            raise ActionError(f"There is no {target}.")
        ending = self._rng.choice(endings_for((await hint_for(self._driver, found[0].id)).accept))
        await self._player.act(upload_of(target, ending, fit))
        # It is often sent by the button that comes next.
        below = found[0].bounds.y if found[0].bounds else 0
        for spot in (await self._player.look()).spots:
            node = spot.node
            if (
                node.role == "button"
                and node.ref
                and node.bounds
                and node.bounds.bottom > below
                and SUBMITTING.match(spot.name)
            ):
                identity = await self._identify(spot)
                if identity.id != found[0].id:
                    await self._player.act(steps.Click(target=identity.target), [identity])
                    return

    async def _identify(self, spot: Spot) -> Identity:
        return await self._driver.identify(spot.node.ref or "")


def _uploads(target: Target, view: View) -> list[Option]:
    subject = f"{general_place(view.place)} {target}"
    return [Option("upload", f"{subject} {fit}", detail=fit, target=target) for fit in get_args(Fit)]


def _build_of(view: View) -> str:
    return f"{general_place(view.place)} {view.identity().structure}"
