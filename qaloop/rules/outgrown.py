"""The rules that no longer fit the app, and the tickets that no longer fit their rule."""

from collections.abc import Iterable, Iterator, Sequence

from qaloop.core.errors import UsageError
from qaloop.core.events import RuleTried
from qaloop.core.project import Project
from qaloop.rules.kept import KeptRules
from qaloop.rules.rule import Rule, load_rules
from qaloop.tracker.tracker import Tracker

NIGHTS_READ = 10
IDLE_NIGHTS = 2
"""One night may be too short to reach a state in which a rule applies."""


def each_rule_once(tried: Iterable[RuleTried]) -> list[RuleTried]:
    """What a night's rounds learned, added up."""
    rules: dict[str, RuleTried] = {}
    for each in tried:
        rules[each.rule] = rules[each.rule].joined(each) if each.rule in rules else each
    return list(rules.values())


def outgrown(rules: Sequence[Rule], tracker: Tracker) -> Iterator[tuple[Rule, str]]:
    """Each with the reason, in a sentence."""
    last = tracker.nights.latest() if rules else None
    nights = range(last.id if last else 0, 0, -1)[:NIGHTS_READ]
    results = [each for night in nights for each in each_rule_once(tracker.nights.events(night, RuleTried))]
    for rule in rules:
        own = [each for each in results if each.rule == rule.name and not each.is_untried]
        latest = [each for each in own if each.wording in ("", rule.wording)][:IDLE_NIGHTS]
        if latest and latest[0].trouble and not (latest[0].cases or latest[0].ticket):
            yield rule, f"No case got through: {latest[0].trouble}"
        elif [each.result for each in latest] == ["never-applied"] * IDLE_NIGHTS:
            yield (
                rule,
                f"Its assumptions were never true in the last {IDLE_NIGHTS} nights. {latest[0].detail}",
            )


def doubt_tickets_of_changed_rules(project: Project, tracker: Tracker, night: int | None) -> None:
    """Or a night would fix the app to a rule that has since been mended or thrown away."""
    tickets = [
        each for each in tracker.tickets.in_states("open") if each.finding.rule and not each.finding.doubt
    ]
    try:
        rules = [*load_rules(project), *KeptRules(project, tracker).all()] if tickets else []
    except UsageError:  # The survey tells the user. Meanwhile no rule of theirs can be compared.
        return
    for ticket in tickets:
        was = ticket.finding.rule
        if was and not any(each.says_the_same_as(was) for each in rules):
            tracker.tickets.record_doubt(ticket.id, "Its rule has been changed or removed since.", night)


def release_tickets_of_mended_rules(rules: Sequence[Rule], tracker: Tracker, night: int | None) -> None:
    """A ticket that was dismissed because its rule was wrong must not hide what the mended rule finds."""
    for rule in (each for each in rules if each.is_adopted):
        ticket = tracker.tickets.with_fingerprint(rule.fingerprint)
        was = ticket.finding.rule if ticket and ticket.state == "dismissed" else None
        if ticket and was and not rule.says_the_same_as(was):
            tracker.explorations.release(ticket.id, night)
