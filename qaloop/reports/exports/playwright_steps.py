"""Steps as statements of a Playwright test, in which `page` is the window and `app` all its frames."""

import json

from qaloop.core import steps
from qaloop.core.conditions import Condition
from qaloop.core.targets import Target
from qaloop.drivers.keys import key_named

STATES = {"checked": "toBeChecked", "disabled": "toBeDisabled", "focused": "toBeFocused"}
ARIA_STATES = ("expanded", "pressed", "selected")
POINTINGS = {"click": "click", "double_click": "dblclick", "right_click": "click", "hover": "hover"}


class NoPlaywrightEqual(Exception):
    """Playwright has no equal of this step."""


def js(value: object) -> str:
    """JSON is JavaScript, so no text can end its own string."""
    return json.dumps(value, ensure_ascii=False).replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")


def locator(target: Target, root: str = "app") -> str:
    """What stands inside `and` or `or` begins at `page`: Playwright looks for it in the frame of the rest."""
    scope, inner = (locator(target.within, each) if target.within else each for each in (root, "page"))
    parts = []
    if target.role:
        named = f", {{ name: {js(target.name)}, exact: true }}" if target.name else ""
        parts.append(f"getByRole({js(target.role)}{named})")
    elif target.name:
        ways = ("Label", "AltText", "Title", "Text")
        first, *others = (f"getBy{way}({js(target.name)}, {{ exact: true }})" for way in ways)
        parts.append(first + "".join(f".or({inner}.{other})" for other in others))
    parts += [f"getByTestId({js(target.test_id)})"] if target.test_id else []
    selectors = {"css": target.css, "xpath": target.xpath}
    parts += [f"locator({js(f'{kind}={text}')})" for kind, text in selectors.items() if text]
    code = f"{scope}.{parts[0]}" if parts else f"{scope}.getByText({js(target.text)})"
    code += "".join(f".and({inner}.{part})" for part in parts[1:])
    code += f".filter({{ hasText: {js(target.text)} }})" if parts and target.text else ""
    code += "" if target.role else ".filter({ visible: true })"  # A role leaves out what is hidden anyway.
    return code if target.nth is None else f"{code}.nth({target.nth})"


def action_code(step: steps.Action, condition: Condition) -> str:
    match step:
        case steps.Goto():
            return f"await page.goto({js(step.url)});"
        case steps.Reload():
            return "await page.reload();"
        case steps.Back():
            return "await page.goBack();"
        case steps.Click() | steps.DoubleClick() | steps.RightClick() | steps.Hover():
            return f"await {locator(step.target)}.{POINTINGS[step.do]}({_pointer_options(step)});"
        case steps.As():
            return f"await actAs({js(step.user)}{', page.url()' * step.same_page});"
        case steps.Type(totp=False):
            text = f"process.env[{js(step.env)}]" if step.env else js(step.text)
            return f"await {locator(step.target)}.fill({text});"
        case steps.SetValue(value=bool()):
            return f"await {locator(step.target)}.setChecked({js(step.value)});"
        case steps.SetValue():
            return f"await {locator(step.target)}.fill({js(str(step.value))});"
        case steps.Select():
            return f"await {locator(step.target)}.selectOption({js(step.options)});"
        case steps.Press():
            where = locator(step.target) if step.target else "page.keyboard"
            return f"await {where}.press({js(key_named(step.key))});"
        case steps.Drag(to=Target() as to, dx=0, dy=0):
            return f"await {locator(step.target)}.dragTo({locator(to)});"
        case steps.Scroll(target=Target() as target, dx=0, dy=0):
            return f"await {locator(target)}.scrollIntoViewIfNeeded();"
        case steps.Scroll():
            hover = f"await {locator(step.target)}.hover();\n" if step.target else ""
            return f"{hover}await page.mouse.wheel({step.dx}, {step.dy});"
        case steps.ChangeCondition():
            return (
                f"await page.setViewportSize({{ width: {condition.width}, height: {condition.height} }});\n"
                f"await page.emulateMedia({{ colorScheme: {js(condition.theme)} }});"
            )
    raise NoPlaywrightEqual(str(step))


def expectation_code(step: steps.Expectation) -> str:
    match step:
        case steps.ExpectVisible():
            return f"{_counting(step.target)}.toBeGreaterThan(0);"
        case steps.ExpectHidden():
            return f"{_counting(step.target)}.toBe(0);"
        case steps.ExpectText():
            return _comparing(f"{locator(step.target)}.innerText().then(spaced)", step)
        case steps.ExpectValue():
            return _comparing(f"{locator(step.target)}.evaluate(shownValue).then(spaced)", step)
        case steps.ExpectUrl():
            return _comparing("page.url().slice(new URL(page.url()).origin.length)", step)
        case steps.ExpectState() if step.state in (*STATES, *ARIA_STATES):
            aria = f'toHaveAttribute("aria-{step.state}", "true")'
            matcher = f"{STATES[step.state]}()" if step.state in STATES else aria
            return f"await expect({locator(step.target)}){'' if step.equals else '.not'}.{matcher};"
        case steps.ExpectCount():
            bounds = {"": step.equals, "GreaterThanOrEqual": step.at_least, "LessThanOrEqual": step.at_most}
            count = _counting(step.target)
            return "\n".join(
                f"{count}.toBe{how}({bound});" for how, bound in bounds.items() if bound is not None
            )
    raise NoPlaywrightEqual(str(step))


def _counting(target: Target) -> str:
    """Frame by frame: a locator over all frames refuses matches in more than one."""
    count = f"{locator(target, 'page')}.filter({{ visible: true }}).count()"
    total = f"Promise.all(page.frames().map((page) => {count})).then((all) => all.reduce((a, b) => a + b))"
    return f"await expect.poll(() => {total}, {js(str(target))})"


def _pointer_options(step: steps.Pointing) -> str:
    options = {
        "button": "right" if isinstance(step, steps.RightClick) else None,
        "position": step.at and {"x": step.at[0], "y": step.at[1]},
        "modifiers": step.modifiers,
    }
    return js(given) if (given := {name: value for name, value in options.items() if value}) else ""


def _comparing(actual: str, comparison: steps.Comparison) -> str:
    wanted = js(" ".join((comparison.equals or comparison.contains or "").split()))
    if comparison.matches is not None:
        matcher = f"toMatch(new RegExp({js(comparison.matches)}))"
    else:
        matcher = f"toContain({wanted})" if comparison.equals is None else f"toBe({wanted})"
    return f"await expect.poll(() => {actual}).{matcher};"
