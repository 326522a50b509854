"""An expression's tokens, nested by their brackets. The CEL library does not show its own syntax tree."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

MACROS = ("all", "exists", "exists_one", "existsOne", "map", "filter")
RESERVED = frozenset(
    [
        "true",
        "false",
        "null",
        "in",
        "as",
        "break",
        "const",
        "continue",
        "else",
        "for",
        "function",
        "if",
        "import",
        "let",
        "loop",
        "package",
        "namespace",
        "return",
        "var",
        "void",
        "while",
        "int",
        "uint",
        "double",
        "bool",
        "string",
        "bytes",
        "list",
        "map",
        "type",
        "null_type",
    ]
)
_TOKEN = re.compile(
    r"""//[^\n]*|(?i:b?r|rb)(?P<raw>'''|\"\"\"|['"]).*?(?P=raw)"""
    r"""|[bB]?(?P<quote>'''|\"\"\"|['"])(?:\\.|[^\\])*?(?P=quote)"""
    r"|\d*\.?\d+(?:[eE][-+]\d+)?\w*|\w+|&&|\|\||[=!<>]=|\S",
    re.S,
)


@dataclass
class Token:
    text: str
    """For a pair of brackets, the opening one."""
    start: int
    end: int
    inner: list["Token"] = field(default_factory=list)


@dataclass(frozen=True)
class Name:
    token: Token
    is_member: bool
    arguments: list[list[Token]] | None
    """None unless it is called."""
    is_bound: bool
    """By a macro around it, as `i` is in `rows.map(i, i.text)`."""

    @property
    def is_macro(self) -> bool:
        return self.is_member and self.token.text in MACROS and len(self.arguments or ()) > 1

    @property
    def is_variable(self) -> bool:
        is_plain = not (self.is_member or self.is_bound) and self.arguments is None
        return is_plain and self.token.text not in RESERVED


def tokens_of(source: str, start: int = 0) -> tuple[list[Token], int | None]:
    """Up to a closing bracket that nothing opened, whose place comes second."""
    open_ones = [Token("", start, start)]
    for match in _TOKEN.finditer(source, start):
        if match[0] in (")", "]", "}"):
            if len(open_ones) == 1:
                return open_ones[0].inner, match.start()
            open_ones.pop().end = match.end()
        elif not match[0].startswith("//"):
            open_ones[-1].inner.append(token := Token(match[0], *match.span()))
            open_ones += [token] if token.text in ("(", "[", "{") else []
    return open_ones[0].inner, None


def split(tokens: Sequence[Token], separators: Collection[str]) -> list[list[Token]]:
    parts: list[list[Token]] = [[]]
    for token in tokens:
        if token.text in separators:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def names_in(tokens: Sequence[Token], bound: frozenset[str] = frozenset()) -> Iterator[Name]:
    own: frozenset[str] = frozenset()
    for at, token in enumerate(tokens):
        yield from names_in(token.inner, bound | own)
        own = frozenset()
        if token.text.isidentifier():
            is_called = token.text != "in" and [each.text for each in tokens[at + 1 : at + 2]] == ["("]
            arguments = split(tokens[at + 1].inner, [","]) if is_called else None
            yield (name := Name(token, at > 0 and tokens[at - 1].text == ".", arguments, token.text in bound))
            own = frozenset(each.text for each in arguments[0]) if arguments and name.is_macro else own


def variables_in(source: str) -> list[str]:
    names = names_in(tokens_of(source)[0])
    return list(dict.fromkeys(name.token.text for name in names if name.is_variable))


def edited(source: str, edits: Sequence[tuple[int, int, str]]) -> str:
    """Each edit puts its text in the place of a stretch. They do not overlap."""
    for start, end, text in sorted(edits, reverse=True):
        source = source[:start] + text + source[end:]
    return source


def with_values(source: str, values: Mapping[str, Any]) -> str:
    """With a literal in the place of each of those variables."""
    tokens = (name.token for name in names_in(tokens_of(source)[0]) if name.is_variable)
    return edited(source, [(t.start, t.end, _literal(values[t.text])) for t in tokens if t.text in values])


def _literal(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return f"({text})" if text.startswith("-") else text
