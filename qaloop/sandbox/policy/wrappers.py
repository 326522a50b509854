"""Programs that run other programs: wrappers, shells and interpreters."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import PurePosixPath

from qaloop.sandbox.policy.shell_parser import Invocation, Unparsable, Word, parse

SHELLS = ("sh", "bash", "dash", "zsh", "ksh", "source", ".")
INTERPRETERS = ("python", "node", "tsx", "ts-node", "ruby", "perl", "php")
MAX_DEPTH = 8

_WRAPPERS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("command", "builtin", "exec", "nohup", "time", "stdbuf", "cross-env"), ()),
    **dict.fromkeys(("npx", "bunx", "npm exec", "pnpm exec", "yarn exec"), ("-p", "--package")),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "hatch run", "bundle exec"), ()),
    "uv run": ("--with", "--group", "--extra", "--python", "-p"),
    "env": ("-u", "--unset"),
    "nice": ("-n",),
    "timeout": ("-s", "--signal", "-k", "--kill-after"),
    "xargs": ("-n", "-P", "-I", "-d", "-L", "-s"),
}
"""Each with its options that take a value."""
_VALUED = ("-W", "-X", "-o", "-r", "--require", "--import", "--loader", "--experimental-loader")
_INLINE = ("-c", "-e", "-p", "--eval", "--print")
_NO_SCRIPT = ("-m", "--check", "--test", "--version", "-V", "-v", "--help", "-h", *_INLINE)
_FIND_RUNS = ("-exec", "-execdir", "-ok", "-okdir")


def program_of(call: Invocation) -> str:
    """Without its folder, or the version in names such as python3.11."""
    name = PurePosixPath(call.words[0].text).name or call.words[0].text if call.words else ""
    return re.sub(r"^(python|pip)[\d.]+$", r"\1", name)


def calls_in(command: str, is_strict: bool = True) -> list[Invocation]:
    """With wrappers such as `env`, `xargs` and `sh -c` replaced by what they run."""
    return [inner for call in parse(command, is_strict=is_strict) for inner in _unwrap(call, is_strict, 0)]


def script_of(call: Invocation) -> Word | None:
    """The file that a shell or an interpreter is told to run."""
    if program_of(call) not in (*SHELLS, *INTERPRETERS):
        return None
    rest = _after_options(call.words[1:], _VALUED)
    return rest[0] if rest and not _is_scriptless(call) else None


def module_of(call: Invocation) -> Invocation | None:
    """`python -m pip install x` as `pip install x`."""
    options = _options_of(call)
    if program_of(call) != "python" or "-m" not in options:
        return None
    return replace(call, words=call.words[options.index("-m") + 2 :])


def runs_its_input(call: Invocation) -> bool:
    """As in `curl ... | sh`. An interpreter's here-document is there to be read, so it does not count."""
    program = program_of(call)
    if program not in (*SHELLS, *INTERPRETERS) or script_of(call) or _is_scriptless(call):
        return False
    return program in SHELLS or not any(word.text.startswith("<<") for word in call.inputs)


def _is_scriptless(call: Invocation) -> bool:
    known = ("-n", "--version") if program_of(call) in SHELLS else _NO_SCRIPT
    return any(option in known for option in _options_of(call))


def _options_of(call: Invocation) -> list[str]:
    rest = _after_options(call.words[1:], _VALUED)
    return [word.text for word in call.words[1 : len(call.words) - len(rest)]]


def _unwrap(call: Invocation, is_strict: bool, depth: int) -> Iterator[Invocation]:
    try:
        if depth > MAX_DEPTH:
            raise Unparsable("it is nested too deeply")
        rest, inner = _split_wrapper(call, is_strict)
    except Unparsable:
        if is_strict:
            raise
        return
    yield rest
    for each in inner:
        yield from _unwrap(each, is_strict, depth + 1)


def _split_wrapper(call: Invocation, is_strict: bool) -> tuple[Invocation, list[Invocation]]:
    """What is left of the call to judge, and the calls that it makes."""
    program, arguments, bare = program_of(call), call.words[1:], replace(call, words=())
    if program == "eval":
        return bare, _parse_words(arguments, call, is_strict)
    if program in SHELLS and any(re.fullmatch(r"-[a-z]*c[a-z]*", each) for each in _options_of(call)):
        return bare, _parse_words(_after_options(arguments, _VALUED)[:1], call, is_strict)
    if program == "find":
        return call, list(_run_by_find(call))
    wrapper = f"{program} {arguments[0].text}" if arguments and program not in _WRAPPERS else program
    if wrapper not in _WRAPPERS or (program == "command" and Word("-v") in arguments[:1]):
        return call, []
    given = call.words[len(wrapper.split()) :]
    words = _after_options(given, _WRAPPERS[wrapper])[program == "timeout" :]
    if any(re.match(r"-[SC]|-c$|--(split|chdir|call|dir)", w.text) for w in given[: len(given) - len(words)]):
        raise Unparsable(f"an option of {program} hides what runs, or where")
    assigned = list(takewhile(lambda word: re.match(r"\w+=", word.text), words))
    words = (*words[len(assigned) :], *([Word("(its input)", is_known=False)] if program == "xargs" else []))
    variables = tuple(word.text.partition("=")[0] for word in assigned)
    return replace(bare, variables=variables), [Invocation(words, call.routes, inputs=call.inputs)]


def _parse_words(words: Sequence[Word], call: Invocation, is_strict: bool) -> list[Invocation]:
    if not all(word.is_known for word in words):
        raise Unparsable("what it runs is only known once it runs")
    return parse(" ".join(word.text for word in words), call.routes, is_strict)


def starts_of_find(call: Invocation) -> list[Word]:
    arguments = [word for word in call.words[1:] if word.text not in ("-H", "-L", "-P")]
    return list(takewhile(lambda word: not word.text.startswith(("-", "(", "!")), arguments)) or [Word(".")]


def _run_by_find(call: Invocation) -> Iterator[Invocation]:
    for place, word in enumerate(call.words):
        if word.text in _FIND_RUNS:
            words = list(takewhile(lambda each: each.text not in (";", "+"), call.words[place + 1 :]))
            for start in starts_of_find(call):
                found = replace(start, text=f"{start.text}/(found)")
                yield Invocation(tuple(found if "{}" in each.text else each for each in words), call.routes)


def _after_options(words: Sequence[Word], valued: Sequence[str]) -> tuple[Word, ...]:
    place = 0
    while place < len(words) and words[place].text.startswith("-"):
        option = words[place].text
        place += 2 if option in valued or re.fullmatch(r"-[eux]+o", option) else 1
    return tuple(words[place:])
