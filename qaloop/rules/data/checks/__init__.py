"""One data check a file. A survey runs them in this order: those that find most for their time come first."""

from qaloop.rules.data.checks import (
    as_labelled,
    changed,
    deleted,
    failure_shown,
    latest_wins,
    linked,
    listed,
    refused,
    saved,
    sent_once,
)

OF_FORMS = (
    saved.check,
    refused.check,
    changed.check,
    as_labelled.check,
    linked.check,
    failure_shown.check,
    sent_once.check,
)
OF_LISTS = (listed.check, deleted.check, latest_wins.check)
