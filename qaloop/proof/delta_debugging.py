"""The fewest steps that give the same failure."""

from collections.abc import Awaitable, Callable, Collection, Sequence


async def shrink(
    steps: Sequence[int],
    kept: Collection[int],
    still_fails: Callable[[tuple[int, ...]], Awaitable[bool]],
    may_go_on: Callable[[], bool],
) -> tuple[int, ...]:
    """Steps are their places in a flow. The answer is `steps` itself, or one for which `still_fails` held.

    Given the budget, it is minimal: no step can go, nor two neighbours (open a dialog, close it again).
    Stretches go from the end backwards, since a step never depends on a later one.
    """
    best = tuple(steps)
    tried = {best}

    async def sweep(size: int, stride: int) -> bool:
        nonlocal best
        before = best
        free = [step for step in best if step not in kept]
        for end in range(len(free), 0, -stride):
            cut = set(free[max(end - size, 0) : end])
            candidate = tuple(step for step in best if step not in cut)
            if candidate not in tried and may_go_on():
                tried.add(candidate)
                if await still_fails(candidate):
                    best = candidate
        return best != before

    size = len(best)
    while size > 1:
        await sweep(size, size)
        size = (min(size, sum(step not in kept for step in best)) + 1) // 2
    while await sweep(1, 1) or await sweep(2, 1):
        pass
    return best
