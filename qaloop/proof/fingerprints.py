"""What makes two findings of a model the same bug. A walker says that itself, with its faults' templates.

A wrong merge hides a bug, while a missed one costs a question to the model. So only ids, counts, generated
names and the very words that were typed may differ: not the screen, the steps or the kind of input.
"""

import hashlib
import json
import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import parse_qsl, quote, urlsplit

from qaloop.core.findings import Finding, Fingerprint
from qaloop.core.flow import Flow
from qaloop.core.steps import ExpectWalker, Goto, Type
from qaloop.core.targets import Target
from qaloop.core.urls import without_ids
from qaloop.walkers.widths import NARROWEST, WIDEST

LONG_TEXT = 50
PHONES_END = 600
_GENERATED = re.compile(
    r"(?<=[.#])(?:css|sc|jsx|svelte|emotion|astro)-[\w-]+"  # CSS in JavaScript
    r"|(?<=_)(?=[A-Za-z-]*\d)[A-Za-z\d-]{5,8}\b"  # CSS modules
    r"|\\?:r\w+\\?:"  # React's own ids
)
_ALIKE = {("unreachable", "under-an-unseen-layer"): ("overlap", "overlap")}
"""A neighbour that slides over a control covers it now with its clear box, now with its face."""
_PLURAL = re.compile(r"(#\s+\w+?)s\b")
_INPUT_KINDS = {
    "blank": r"^\s*$",
    "padded": r"^\s|\s$",
    "lines": r"\n",
    "zero": r"^0+$",
    "number": r"^[-+]?[\d.,]+$",
    "lower": r"^[^A-Z]*[a-z][^A-Z]*$",
    "upper": r"^[^a-z]*[A-Z]{2}[^a-z]*$",
    "foreign": r"[^\x00-\x7f]",
    "long": f"(?s)^.{{{LONG_TEXT}}}",
}


def of_steps(flow: Flow) -> Fingerprint:
    """These very steps at this very condition. It needs no replay, so a repeated round knows its findings."""
    unset = () if flow.device else ("device",)  # Stored digests know no such field.
    digest = hashlib.sha256(flow.model_dump_json(exclude={"name", *unset}).encode()).hexdigest()
    return Fingerprint(kind="steps", template=digest, observed="")


def of_flow(flow: Flow, url: str, observed: str) -> Fingerprint:
    """For a shrunk flow that ends at `url` with a failed expectation."""
    typed = [step.text.strip() for step in flow.steps if isinstance(step, Type)]
    typed = sorted((text for text in typed if len(text) > 1), key=len, reverse=True)
    steps = (_shape(step.model_dump(mode="json", exclude_none=True), typed) for step in flow.steps)
    lines = dict.fromkeys(json.dumps(step, ensure_ascii=False, sort_keys=True) for step in steps)
    return Fingerprint(
        kind=getattr(flow.steps[-1], "expect", "action"),
        template="\n".join((_screen(url, typed), *lines)),
        observed=_plain(observed, typed),
    )


def differ_only_by_input(one: Finding, other: Finding) -> bool:
    """An error or an address may repeat what was typed, and the same bug is then met under many names."""
    marks = [each.untraced or each.fingerprint for each in (one, other)]
    if not one.walker or (marks[0].kind, marks[0].template) != (marks[1].kind, marks[1].template):
        return False
    if one.untraced and other.untraced:  # Their tracebacks tell.
        return False
    steps = (*one.flow.steps, *other.flow.steps)
    typed = {step.text if isinstance(step, Type) else getattr(step, "answer", None) for step in steps}
    forms = {
        without_ids(form).casefold()
        for text in filter(None, typed)
        for form in (text.strip(), quote(text.strip()), quote(text.strip(), safe=""))
    }

    def bare(text: str) -> str:
        for form in sorted(filter(None, forms), key=len, reverse=True):
            # A long one is cut off where the message ends.
            cut = f"|{re.escape(form[: LONG_TEXT // 2])}.*" if len(form) > LONG_TEXT // 2 else ""
            text = re.sub(rf"(?<!\w)(?:{re.escape(form)}(?!\w){cut})", "", text)
        return text

    shorter, longer = sorted((bare(each.observed.casefold()) for each in marks), key=len)
    is_cut = any(each.observed.endswith("…") for each in marks)
    return shorter == longer or (
        is_cut and longer.startswith(shorter) and len(longer) - len(shorter) < LONG_TEXT
    )


def of_culprit(finding: Finding) -> Fingerprint | None:
    """A second mark for a walker's fault of some widths: the boxes around one element vary with its state."""
    last = finding.flow.steps[-1]
    if not (finding.walker and finding.widths and isinstance(last, ExpectWalker)):
        return None
    if not (last.target and _is_no_mere_position(last.target)):
        return None
    narrowest, widest = finding.widths[0][0], finding.widths[-1][1]
    if (narrowest, widest) == (NARROWEST, WIDEST):
        return None
    size = "phones" if narrowest < PHONES_END else "wider"
    # A single-page app changes its address and keeps its frame.
    opened = [finding.url, *(step.url for step in finding.flow.steps if isinstance(step, Goto))][-1]
    template = "\n".join((opened, last.target.model_dump_json(exclude_none=True), size, *finding.themes))
    failure = (last.walker, finding.fingerprint.observed)
    kind, observed = _ALIKE.get(failure, failure)
    return Fingerprint(kind=kind, template=template, observed=observed)


def _is_no_mere_position(target: Target) -> bool:
    return bool(target.name or target.text or target.test_id or re.fullmatch(r"#[\w-]+", target.css or ""))


def of_opinion(url: str, title: str, targets: Sequence[Target] = ()) -> Fingerprint:
    """An opinion has nothing but its words, so only the same words about the same things merge."""
    about = (json.dumps(_shape(target.model_dump(exclude_none=True), ())) for target in targets)
    words = " ".join(re.findall(r"[\w#]+", _plain(title, ()).casefold()))
    return Fingerprint(kind="opinion", template="\n".join((_screen(url, ()), *about)), observed=words)


def _shape(value: Any, typed: Sequence[str], key: str = "") -> Any:
    match value:
        case {"do": "type", "text": text}:
            return _shape({**value, "do": f"type {_kind_of_input(text)}", "text": ""}, typed)
        case dict():
            return {name: _shape(each, typed, name) for name, each in value.items()}
        case str() if key == "url":
            return _screen(value, typed)
        case str() if key in ("css", "xpath", "test_id"):
            return without_ids(_GENERATED.sub("*", value))
        case str() if key not in ("do", "expect", "role", "key", "user"):
            return _plain(value, typed)
        case int() if not isinstance(value, bool):
            return "#"
    return value


def _kind_of_input(text: str) -> str:
    kinds = [kind for kind, pattern in _INPUT_KINDS.items() if re.search(pattern, text)]
    return " ".join((*kinds, *sorted(set(re.findall(r"[!-/:-@\[-`{-~]", text)))))


def _plain(text: str, typed: Sequence[str]) -> str:
    for words in typed:
        if not words.isdigit():
            text = re.sub(rf"(?<!\w){re.escape(words)}(?!\w)", "<typed>", text)
    return _PLURAL.sub(r"\1", without_ids(text))


def _screen(url: str, typed: Sequence[str]) -> str:
    parts = urlsplit(url)
    query = sorted(f"{name}={_plain(value, typed)}" for name, value in parse_qsl(parts.query))
    return parts._replace(
        path=without_ids(parts.path), query="&".join(query), fragment=without_ids(parts.fragment)
    ).geturl()
