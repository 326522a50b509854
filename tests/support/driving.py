"""Short ways to use a driver in a test."""

import time

from qaloop.core.steps import Click
from qaloop.core.targets import Target


def button(name):
    return Target(role="button", name=name)


async def click(driver, name, **fields):
    await driver.perform(Click(target=button(name), **fields))


async def texts(driver, css="output"):
    return [element.text for element in await driver.find(Target(css=css))]


async def refs(driver, role):
    return [node.ref for node in (await driver.tree()).walk() if node.role == role]


def told(driver, kind):
    return [signal.text for signal in driver.signals if signal.kind == kind]


def slow(seconds, body):
    return lambda request: time.sleep(seconds) or (200, body)
