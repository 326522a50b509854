"""The rules that no longer fit the app, told from what past nights made of them."""

from collections.abc import Iterable, Iterator, Sequence

from qaloop.core.events import RuleTried
from qaloop.rules.rule import Rule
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
            yield rule, f"Its assumptions were never true in the last {IDLE_NIGHTS} nights."
