"""An error page lacks a fault along with everything else, so a pass on one may mean nothing."""

from qaloop.core import steps
from qaloop.core.signals import Request
from qaloop.engine.trace import Unjudgeable
from qaloop.walkers.protocol import Walker

FORM_REFUSED = (400, 409, 422)
"""To a form, such an answer is the form again, with its messages."""


def needs_something_there(step: steps.Expectation) -> bool:
    """Whether a page that shows nothing would fail it."""
    if isinstance(step, steps.ExpectEventually):
        return needs_something_there(step.that)
    if isinstance(step, steps.ExpectCount):
        return not step.accepts(0)
    return isinstance(
        step,
        steps.ExpectVisible | steps.ExpectText | steps.ExpectValue | steps.ExpectState | steps.ExpectImage,
    )


def is_sound(page: Request | None) -> bool:
    """`page` is `Stage.error_page`."""
    return not page or (page.status in FORM_REFUSED and page.method != "GET")


def require_no_server_error(page: Request | None) -> None:
    if page and (page.status or 0) >= 500:
        raise _unjudgeable(page)


def require_a_pass_to_count(step: steps.Expectation, walker: Walker | None, page: Request | None) -> None:
    """A 4xx may be just what a flow expects, as when a secret stays hidden. A walker wants the real page."""
    if isinstance(step, steps.ExpectCommand | steps.ExpectDownload | steps.ExpectTool):
        return  # These do not look at the page.
    require_no_server_error(page)
    if page and walker and not (walker.accepts_refusal or is_sound(page)):
        raise _unjudgeable(page)


def _unjudgeable(page: Request) -> Unjudgeable:
    return Unjudgeable("error-page", f"{page.url} answers {page.status}.")
