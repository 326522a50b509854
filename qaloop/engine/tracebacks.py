"""Finds the tracebacks in a server's output, by their structure."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from qaloop.core.text import printable

LONGEST_LINE = 1000
LONGEST_MESSAGE_LINES = 12
"""How far above its frames an exception's name may stand."""

_HINT = re.compile(r"Traceback|\bat |goroutine |#0 |:in [`']")
_TYPE = r"(?P<type>[\w.$:\\]*(?:Error|Exception|Warning|Throwable))"
_MILD = r"warn(?:ing)?|notice|deprecated|debug|dbug|trace"
_MILD_LINE = re.compile(rf"\b(?:{_MILD.upper()})\b|(?:^|[\[=]|PHP )(?i:{_MILD})(?:[\]: ]|$)")
_INFO_LINE = re.compile(r"\bINFO\b|(?:^|[\[=])info[\]: ]")
_GRAVE_LINE = re.compile(r"\b(?:ERROR|FATAL|CRITICAL|SEVERE)\b")
_ACCESS_LINE = re.compile(r"\b(?:GET|POST|PUT|PATCH|DELETE|HEAD) /")
_LEVEL_KEYS = ("level", "levelname", "level_name", "severity", "log.level", "LogLevel", "@l")
PINO_ERROR = 50


@dataclass(frozen=True)
class Frame:
    file: str
    line: int
    function: str


@dataclass(frozen=True)
class Stack:
    type: str
    message: str
    frames: tuple[Frame, ...]
    """The innermost first."""


@dataclass(frozen=True)
class Traceback:
    chain: tuple[Stack, ...]
    """The first cause first, and the exception that it became last."""
    text: str
    heading: str
    """The line before it, which may name the request."""
    is_mild: bool
    """It was logged as a warning, or less."""


@dataclass(frozen=True)
class _Found:
    stack: Stack
    start: int
    end: int
    """The line after its last."""


def tracebacks_in(output: str) -> list[Traceback]:
    if not _HINT.search(output):
        return []
    plain: list[str] = []
    found: list[Traceback] = []
    for line in printable(output).split("\n"):
        if (record := _json_record(line)) is None:
            plain.append(line[:LONGEST_LINE])
        else:
            found += _in_record(record)
    return [*_in_lines(plain), *found]


def _json_record(line: str) -> dict[str, object] | None:
    with suppress(ValueError, RecursionError):
        if line.rstrip().endswith("}") and (at := line.find('{"')) >= 0 and "\\n" in line:
            record: dict[str, object] = json.loads(line[at:])
            return record
    return None


def _in_record(record: dict[str, object]) -> Iterator[Traceback]:
    level = next((record[key] for key in _LEVEL_KEYS if key in record), "error")
    is_mild = (
        level < PINO_ERROR if isinstance(level, int) else bool(re.match(f"{_MILD}|info", str(level), re.I))
    )
    texts = list(_texts(record))
    heading = " ".join(text for text in texts if "\n" not in text)[:LONGEST_LINE]
    for text in (each for each in texts if "\n" in each):
        for each in _in_lines([line[:LONGEST_LINE] for line in printable(text).split("\n")]):
            yield replace(each, heading=heading, is_mild=is_mild or each.is_mild)


def _texts(record: object) -> Iterator[str]:
    waiting = [record]
    for value in waiting:
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict | list):
            waiting += value.values() if isinstance(value, dict) else value


def _in_lines(lines: list[str]) -> list[Traceback]:
    stacks = [each for find in (_python, _at_frames, _ruby, _go, _php) for each in find(lines)]
    chains: list[list[_Found]] = []
    starts: list[int] = []
    last_end = 0
    for each in sorted(stacks, key=lambda each: each.start):
        link = "\n".join(lines[last_end : each.start + 1][-4:]) if chains else ""
        last_end = each.end
        if "Suppressed: " in link or each.stack.type.endswith("ExceptionGroup"):
            continue  # A group's members follow it.
        if re.search(r"Caused by|\[cause\]|caused by", link):
            chains[-1].insert(0, each)
        elif re.search(r"was the direct cause of|\bNext [\w\\]+:", link):
            chains[-1].append(each)
        elif "During handling of the above" in link:  # That one was caught, and this is what went wrong.
            chains[-1] = [each]
        else:
            chains.append([each])
            starts.append(each.start)
    return [_joined(lines, chain, start) for chain, start in zip(chains, starts, strict=True)]


def _joined(lines: list[str], chain: list[_Found], start: int) -> Traceback:
    heading = next((line for line in lines[max(0, start - 2) : start][::-1] if line.strip()), "")
    before = lines[start].partition(chain[-1].stack.type or "Traceback")[0]
    if _GRAVE_LINE.search(before):
        is_mild = False
    elif _MILD_LINE.search(before) or _INFO_LINE.search(before):
        is_mild = True
    else:
        is_remark = bool(_INFO_LINE.search(heading)) and not _ACCESS_LINE.search(heading)
        is_mild = (is_remark or bool(_MILD_LINE.search(heading))) and not _GRAVE_LINE.search(heading)
    first, last = min(each.start for each in chain), max(each.end for each in chain)
    return Traceback(
        chain=tuple(each.stack for each in chain),
        text="\n".join(lines[first:last]),
        heading=heading,
        is_mild=is_mild or chain[-1].stack.type.endswith(("Warning", "Trace")),
    )


_PYTHON_FRAME = re.compile(r'  File "(?P<file>[^"]+)", line (?P<line>\d+)(?:, in (?P<function>.+))?')
_PYTHON_END = re.compile(r"(?P<type>[A-Za-z_][\w.<>]*)(?:: ?(?P<message>.*))?$")


def _python(lines: list[str]) -> Iterator[_Found]:
    for start in (at for at, line in enumerate(lines) if line.endswith("Traceback (most recent call last):")):
        frames: list[Frame] = []
        margin = 0  # The width of what a process manager puts before each line.
        for at in range(start + 1, len(lines)):
            if frame := _PYTHON_FRAME.search(lines[at]):
                frames.append(_frame(frame))
                margin = frame.start()
            elif frames and (end := _PYTHON_END.match(lines[at], margin)):
                yield _Found(Stack(end["type"], end["message"] or "", tuple(frames[::-1])), start, at + 1)
                break
            elif lines[at].endswith("(most recent call last):") or at > start + 3 * len(frames) + 50:
                break


_NODE_FRAME = re.compile(
    r"\sat (?:async )?(?:(?P<function>[^(]+) \()?(?P<file>\S.*?):(?P<line>\d+):\d+\)?(?: \{|,)?$"
)
_JVM_FRAME = re.compile(
    r"\sat (?:\S*/)?(?P<function>(?P<package>(?:[\w$]+\.)*)[\w$]+\.[\w$<>-]+)"
    r"\((?P<file>\w+\.\w+):(?P<line>\d+)\)"
)
_DOTNET_FRAME = re.compile(
    r"\sat (?P<function>[\w.`<>|+\[\],$]+)\([^)]*\)(?: in (?P<file>.+):line (?P<line>\d+))?$"
)
_OTHER_FRAME = re.compile(
    r"\sat \S.*(?:<anonymous>\)?|\(index \d+\)|\(native\))(?: \{)?$|\((?:Native Method|Unknown Source)\)"
    r"|\s\.\.\. \d+ (?:more|common frames|lines matching)|--- End of |\sat [\w.$/]+\(<generated>\)"
)
_AT_HEADER = re.compile(rf"(?<![\w.$]){_TYPE}(?: \[\w+\]| \(0x\w+\))?(?:: ?(?P<message>.*)|$)")
_ANY_HEADER = re.compile(r"(?<![\w.$])(?P<type>[A-Za-z_][\w.$]*)(?:: (?P<message>.*)|$)")


def _at_frames(lines: list[str]) -> Iterator[_Found]:
    """Node, the JVM and .NET all write the exception, and then a line with "at" for each frame."""
    floor = 0
    for start, end, frames in _runs(lines, [_JVM_FRAME, _NODE_FRAME, _DOTNET_FRAME], _OTHER_FRAME):
        above = range(start - 1, max(floor, start - LONGEST_MESSAGE_LINES) - 1, -1)
        headers = [(at, _AT_HEADER.search(lines[at])) for at in above]
        headers += [(at, _ANY_HEADER.search(lines[at])) for at in above[:1]]
        floor = end
        for at, header in headers:
            if header:
                # .NET writes an inner exception under the one that wraps it.
                is_inner = "--->" in lines[at] and at > 0
                yield _Found(_stack(header, frames), at - is_inner, end)
                break


_RUBY_FRAME = re.compile(r"(?P<file>[^\s:]+):(?P<line>\d+):in [`'](?:[\w:]+[#.])?(?P<function>[^']+)'$")
_RUBY_OTHER = re.compile(r"\(\d[\w.]*\) \S+:\d+:in |<internal:")
_RUBY_FIRST = re.compile(_RUBY_FRAME.pattern[:-1] + r": (?P<message>.*) \((?P<type>[A-Z][\w:]*)\)$")
_RUBY_HEADERS = (
    re.compile(r"(?<![\w:])(?P<type>[A-Z][\w:]*) \((?P<message>.*)\):$"),  # Rails
    re.compile(r" - (?P<type>[A-Z][\w:]*) - (?P<message>.*):$"),  # Sinatra
    re.compile(rf"(?<![\w:]){_TYPE}: (?P<message>.*)"),
)


def _ruby(lines: list[str]) -> Iterator[_Found]:
    floor = 0
    for start, end, frames in _runs(lines, [_RUBY_FRAME], _RUBY_OTHER):
        for at in range(start - 1, max(floor, start - LONGEST_MESSAGE_LINES) - 1, -1):
            if first := _RUBY_FIRST.search(lines[at]):
                yield _Found(_stack(first, [_frame(first), *frames]), at, end)
                break
            if header := next(filter(None, (each.search(lines[at]) for each in _RUBY_HEADERS)), None):
                yield _Found(_stack(header, frames), at, end)
                break
        floor = end


_GO_PLACE = re.compile(r"\s(?P<file>\S+\.go):(?P<line>\d+)(?: \+0x\w+)?$")
_GO_CALL = re.compile(r"(?P<function>[^\s/]+)\([^()]*\)$")
_GO_HEADER = re.compile(r"\b(?P<type>panic)(?: serving \S+| recovered)?: ?(?P<message>.*)")


def _go(lines: list[str]) -> Iterator[_Found]:
    for start in (at for at, line in enumerate(lines) if re.search(r"goroutine \d+ \[running\]:$", line)):
        frames, at = [], start + 1
        while at + 1 < len(lines) and (place := _GO_PLACE.search(lines[at + 1])):
            call = _GO_CALL.search(lines[at])
            frames.append(Frame(place["file"], int(place["line"]), call["function"] if call else ""))
            if frames[-1].function == "panic":  # What came before is the handler that recovered it.
                frames.clear()
            at += 2
        for above in range(start - 1, max(0, start - 4) - 1, -1):
            if frames and (header := _GO_HEADER.search(lines[above])):
                yield _Found(_stack(header, frames), above, at)
                break


_PHP_FRAME = re.compile(
    r"#\d+ (?:(?P<file>\S.*?)\((?P<line>\d+)\)|\[internal function\]): (?P<function>[^(]+)\(|#\d+ \{main\}"
)
_PHP_HEADER = re.compile(
    r"(?:Uncaught |Next |\[object\] \(|^)(?P<type>[\w\\]+)(?:\(code: \w+\))?: (?P<message>.*)"
    r" (?:in|at) (?P<file>\S+):(?P<line>\d+)\)?$"
)


def _php(lines: list[str]) -> Iterator[_Found]:
    for start, end, calls in _runs(lines, [_PHP_FRAME]):
        for at in range(start - 1, max(0, start - 3) - 1, -1):
            if header := _PHP_HEADER.search(lines[at]):
                # A line names the function that was called, so each place lies in that of the next line.
                places = [(header["file"], int(header["line"])), *((c.file, c.line) for c in calls)]
                frames = [Frame(*place, call.function) for place, call in zip(places, calls, strict=False)]
                yield _Found(_stack(header, frames), at, end)
                break


def _runs(
    lines: list[str], patterns: list[re.Pattern[str]], filler: re.Pattern[str] | None = None
) -> Iterator[tuple[int, int, list[Frame]]]:
    """The start, end and frames of each unbroken run of lines that are frames, or `filler`."""
    start: int | None = None
    frames: list[Frame] = []
    for at, line in enumerate([*lines, ""]):
        frame = next(filter(None, (pattern.search(line) for pattern in patterns)), None)
        if frame or (filler and filler.search(line)):
            start = at if start is None else start
            frames += [_frame(frame)] if frame else []
        elif start is not None:
            if frames:
                yield start, at, frames
            start, frames = None, []


def _frame(match: re.Match[str]) -> Frame:
    parts = match.groupdict("")
    file = parts.get("package", "").replace(".", "/") + parts["file"]
    return Frame(file, int(parts["line"] or 0), parts["function"].removeprefix(parts.get("package", "")))


def _stack(header: re.Match[str], frames: list[Frame]) -> Stack:
    return Stack(header["type"], header["message"] or "", tuple(frames))
