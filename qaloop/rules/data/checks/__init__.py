"""One data check a file. Each tuple has them in the order in which a survey runs them."""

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
