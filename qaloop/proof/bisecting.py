"""Which commit to try next. Commits are places in a list, newest first, and the one at 0 fails."""

from collections.abc import Mapping

from qaloop.core.tickets import Probe


def bounds(probes: Mapping[int, Probe]) -> tuple[int, int | None]:
    """The newest good commit, if one is known, and before it the oldest bad one that is newer."""
    good = min((place for place, probe in probes.items() if probe == "good" and place), default=None)
    newer = (place for place, probe in probes.items() if probe == "bad" and (good is None or place < good))
    return max(newer, default=0), good


def next_to_try(count: int, probes: Mapping[int, Probe]) -> int | None:
    """None once no commit can tell more."""
    bad, edge = bounds(probes)
    if edge is None:
        # Most bugs are young, and old commits are the likeliest not to build: so go back in doubling strides.
        strides = (*(2**power for power in range(count.bit_length())), count - 1)
        if untried := [place for place in strides if bad < place < count and place not in probes]:
            return untried[0]
        # A stride may have passed over the whole time in which the feature was there and worked.
        skipped = sorted(place for place in probes if place > bad)
        edge = skipped[1] if len(skipped) > 1 else count
    between = (place for place in range(bad + 1, edge) if place not in probes)
    return min(between, key=lambda place: abs(2 * place - bad - edge), default=None)
