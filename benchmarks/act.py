"""The walkers against the W3C's ACT test cases, for each rule that one of them covers."""

import argparse
import asyncio
import json
from pathlib import Path

from serving import driver_for

from qaloop.core.conditions import DESKTOP, Condition
from qaloop.core.steps import Goto
from qaloop.walkers.protocol import Screen
from qaloop.walkers.registry import walker_named

RULES = {
    "97a4e1": "unnamed-control",
    "c487ae": "unnamed-control",
    "e086e5": "unnamed-control",
    "59796f": "unnamed-control",
    "m6b1q3": "unnamed-control",
    "2t702h": "unnamed-control",
    "23a2a8": "unnamed-image",
    "7d6734": "unnamed-image",
    "afw4f7": "contrast",
    "59br37": "cut-off",
    "80af7b": "focus-trap",
    "oj04fd": "focus-ring",
}
CONDITIONS = {"59br37": Condition(width=640, height=512)}
"""The rule on clipped text names its window."""
CASES = "content-assets/wcag-act-rules"


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a checkout of github.com/w3c/wcag-act-rules")
    parser.add_argument("--rule", action="append", choices=RULES, help="only this rule; may be repeated")
    arguments = parser.parse_args()
    cases = json.loads((arguments.corpus / CASES / "testcases.json").read_bytes())["testcases"]
    async with driver_for(arguments.corpus, under="/WAI", is_utf8=True) as driver:
        for rule in arguments.rule or RULES:
            await driver.open(CONDITIONS.get(rule, DESKTOP))
            own = [case for case in cases if case["ruleId"] == rule]
            missed, false = [], []
            for case in own:
                await driver.perform(Goto(url=f"/WAI/{CASES}/{case['relativePath']}"))
                walk = await walker_named(RULES[rule]).walk(Screen(driver, names_culprits=False))
                if bool(walk.faults) != (case["expected"] == "failed"):
                    (false if walk.faults else missed).append(case)
            failing = sum(case["expected"] == "failed" for case in own)
            print(
                f"{rule} {own[0]['ruleName']}: {failing - len(missed)} of {failing} failing cases found; "
                f"{len(false)} of {len(own) - failing} others reported",
                flush=True,
            )
            for case in (*missed, *false):
                print(f"  wrong on {case['testcaseTitle']}: {case['relativePath']}")


if __name__ == "__main__":
    asyncio.run(main())
