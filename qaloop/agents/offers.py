"""The back ends that this machine could use, for `init` to offer. Nothing is run, and no login is read."""

import os
import shutil
from dataclasses import dataclass


@dataclass(frozen=True)
class Offer:
    backend: str
    why: str


def backends_found() -> list[Offer]:
    offers = []
    if shutil.which("claude"):
        offers.append(Offer("claude-code", "Claude Code is installed; this uses its subscription"))
    if os.environ.get("ANTHROPIC_API_KEY"):
        offers.append(Offer("anthropic", "ANTHROPIC_API_KEY is set; this bills it, up to budget_usd a night"))
    return offers
