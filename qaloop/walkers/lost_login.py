"""Only logging out ends the login. The survey asks this after moves that are no logout and write nothing."""

import re

from qaloop.core.text import one_line
from qaloop.core.urls import without_ids
from qaloop.screens.words import leaves
from qaloop.walkers.protocol import Fault, Screen, Walk, Walker

LOGS_IN = re.compile(r"(log|sign)[\W_]?(in|on|up)\b|\bregist|\b(o?auth|sso)\b", re.I)
"""Many apps drop the old session when such a page opens."""
MAY_LEAVE = re.compile(
    r"\b(switch|lock|sessions?|exit|quit|leave|bye|disconnect|forget|different|another|not you)\b", re.I
)
SAYS_GOODBYE = re.compile(r"\b(logged|signed) (out|off)\b|\bgood-?bye\b", re.I)


def may_end_the_login(name: str, url: str | None) -> bool:
    """Whether a control may be meant to. One with no words of its own gets the benefit of the doubt."""
    has_words = any(each.isalpha() for each in name)
    return (
        not has_words
        or leaves(name, url)
        or bool(MAY_LEAVE.search(name) or LOGS_IN.search(f"{name} {url or ''}"))
    )


async def walk(screen: Screen) -> Walk:
    shown = (node.name or node.value for node in (await screen.driver.tree()).walk())
    if any(map(SAYS_GOODBYE.search, shown)):  # The app meant it, whatever the control is called.
        return Walk(1)
    if (works := await screen.login_works()) is None:
        return Walk(0, doubt="No page was found that tells the logged-in user from a visitor.")
    fault = Fault(
        kind="logged-out",
        template=without_ids(str(screen.last_action)),
        title=f"The user is logged out after: {one_line(str(screen.last_action), 80)}",
        expected="The user stays logged in.",
        actual="The app then shows what it shows to a visitor.",
        severity="major",
    )
    return Walk(1, () if works else (fault,))


walker = Walker(
    "lost-login",
    walk,
    varies_with_size=False,
    acts=True,
    needs=("addresses",),
    follows_steps=True,
    accepts_refusal=True,
    category="access",
)
