"""A project's own walker that looks."""

from qaloop.walkers.protocol import Fault, Screen, Walk, Walker


async def walk(screen: Screen) -> Walk:
    nodes = list((await screen.driver.tree()).walk())
    faults = [
        Fault("filler", "text", "Filler text is shown", "Real text.", node.value, "minor")
        for node in nodes
        if "Lorem ipsum" in node.value
    ]
    return Walk(len(nodes), tuple(faults[:1]))


walker = Walker("filler", walk, varies_with_size=False)
