"""Parses a shell command into every program call that it could make, without running anything."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

HOME = "/~"
TEMP = "/$TMPDIR"
"""`HOME` and this stand for folders that depend on who runs the command. Neither is in a work tree."""

_VARIABLES = {"HOME": HOME, "TMPDIR": TEMP, "PWD": "."}
_BRACES = re.compile(r"\{.*(,|\.\.).*\}")
_LITERAL = ("word", "number", "test_operator", "variable_name", "$", "==", "=~")

MAX_LENGTH = 20_000
MAX_ROUTES = 64

_BASH = Language(tree_sitter_bash.language())
_SUBSHELLS = ("subshell", "command_substitution", "process_substitution")
_LOOPS = ("for_statement", "c_style_for_statement", "while_statement")
_HIDDEN_COMMAND = re.compile(r"(?<!\\)(`|\$\()")


@dataclass(frozen=True)
class Word:
    """One word of a command, with quotes and known variables resolved."""

    text: str
    is_known: bool = True
    """False where the shell works it out as it runs; `text` is then as it was written."""


def source_of(node: Node) -> str:
    return (node.text or b"").decode()


def word_of(node: Node) -> Word:
    written = source_of(node)
    text = _value(node)
    if text is None or _BRACES.search(_unquoted(node)):
        return Word(written, is_known=False)
    return Word(re.sub(r"^~[^/]*", HOME, text) if written.startswith("~") else text)


def _value(node: Node) -> str | None:
    written = source_of(node)
    match node.type:
        case kind if kind in _LITERAL:
            return re.sub(r"\\(.)", r"\1", written)
        case "raw_string":
            return written[1:-1]
        case "simple_expansion" | "expansion":
            return _VARIABLES.get(written.strip("${}"))
        case "string":
            return _in_quotes(node)
        case "concatenation" | "command_name":
            parts = [_value(child) for child in node.children]
            return None if None in parts else "".join(part or "" for part in parts)
    return None


def _in_quotes(node: Node) -> str | None:
    text = source_of(node)[1:-1]
    for child in node.named_children:
        if child.type != "string_content":
            if (value := _value(child)) is None:
                return None
            text = text.replace(source_of(child).strip(), value, 1)
    return re.sub(r'\\([$`"\\])', r"\1", text.replace("\\\n", ""))


def _unquoted(node: Node) -> str:
    if node.type in ("concatenation", "command_name"):
        return "".join(map(_unquoted, node.children))
    return source_of(node) if node.type == "word" else ""


Route = tuple[Word, ...]
"""The folders that `cd` went through, one after the other."""
Routes = frozenset[Route]
START: Routes = frozenset({()})


class Unparsable(Exception):
    """The command cannot be analysed. The message says why."""


@dataclass(frozen=True)
class Invocation:
    words: tuple[Word, ...]
    """Empty for a redirection or an assignment that stands alone."""
    routes: Routes = START
    """Each sequence of `cd`s that may have come before it."""
    variables: tuple[str, ...] = ()
    outputs: tuple[Word, ...] = ()
    inputs: tuple[Word, ...] = ()
    """The files and here-documents that it is given."""

    def __str__(self) -> str:
        return " ".join(word.text for word in self.words)


def parse(command: str, routes: Routes = START, is_strict: bool = True) -> list[Invocation]:
    """Unless it `is_strict`, it gives what it can of a script that it does not wholly understand."""
    reader = _Parser(is_strict)
    if len(command) > MAX_LENGTH:
        reader.reject(f"it is longer than {MAX_LENGTH:,} characters")
    if "\0" in command or re.search(r"\S\\\n\S", command):
        reader.reject("a word in it is broken by a NUL or a backslash at the end of a line")
    root = Parser(_BASH).parse(command.encode(errors="replace")).root_node
    if root.has_error:
        reader.reject("it is not valid shell")
    try:
        reader.read(root, routes)
    except RecursionError:
        reader.reject("it is nested too deeply")
    return reader.calls


class _Parser:
    def __init__(self, is_strict: bool) -> None:
        self.calls: list[Invocation] = []
        self._is_strict = is_strict

    def reject(self, why: str) -> None:
        if self._is_strict:
            raise Unparsable(why)

    def read(self, node: Node, routes: Routes) -> tuple[Routes, Routes]:
        """Collects its calls. Returns the routes after it: if it succeeded, and in any case."""
        self._reject_hidden_commands(node)
        if node.type == "command":
            return self._command(node, routes)
        if node.type == "redirected_statement":
            return self._redirected(node, routes)
        if node.type == "variable_assignment":
            self.calls.append(Invocation((), routes, variables=(source_of(node.children[0]),)))
        if node.type == "list" and node.children[1].type == "&&":
            succeeded, first = self.read(node.children[0], routes)
            succeeded, second = self.read(node.children[-1], succeeded)
            return succeeded, first | second
        after = routes
        for child in node.named_children:
            after = self.read(child, after)[1]
        if node.type in _LOOPS and after != routes:
            self.reject("it changes folder in a loop")
        return (routes, routes) if node.type in _SUBSHELLS else (after, after)

    def _command(self, node: Node, routes: Routes) -> tuple[Routes, Routes]:
        for child in node.named_children:
            self.read(child, routes)
        parts = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
        call = _with_redirections(Invocation(tuple(map(word_of, parts)), routes), node)
        self.calls.append(call)
        words = [word for word in call.words if word.text not in ("builtin", "command", "-P", "-L", "--")]
        if not words or words[0].text not in ("cd", "pushd", "popd"):
            return routes, routes
        folder = words[1] if words[1:] else Word(HOME)
        if folder.text == "-" or words[0].text == "popd":
            folder = Word(str(call), is_known=False)
        moved = frozenset((*route, folder) for route in routes)
        if len(routes | moved) > MAX_ROUTES:
            self.reject("it changes folder too often")
            return routes, routes
        return moved, routes | moved

    def _redirected(self, node: Node, routes: Routes) -> tuple[Routes, Routes]:
        """The grammar hangs the redirection of a list's last command on the whole list."""
        body, count = node.child_by_field_name("body"), len(self.calls)
        succeeded, after = self.read(body, routes) if body else (routes, routes)
        if body and body.type in ("command", "list", "pipeline") and len(self.calls) > count:
            self.calls[-1] = _with_redirections(self.calls[-1], node)
        else:
            self.calls.append(_with_redirections(Invocation((), routes), node))
        for child in node.named_children:
            if child != body:
                after = self.read(child, after)[1]
        return succeeded, after

    def _reject_hidden_commands(self, node: Node) -> None:
        if node.type == "function_definition":
            self.reject("it defines a function")
        # The grammar takes these for plain text, though the shell runs what is in them.
        if node.type in ("word", "regex") and _HIDDEN_COMMAND.search(source_of(node)):
            self.reject("a command is hidden in one of its words")
        if node.type == "heredoc_redirect":
            parts = {child.type: source_of(child) for child in node.children}
            if not re.search(r"""['"\\]""", parts.get("heredoc_start", "")) and "`" in source_of(node):
                self.reject("a here-document holds backticks; quote its delimiter")


def _with_redirections(call: Invocation, node: Node) -> Invocation:
    for redirect in _redirections(node):
        if redirect.type != "file_redirect":
            call = replace(call, inputs=(*call.inputs, Word(source_of(redirect))))
            arguments = redirect.children_by_field_name("argument")
        else:
            files = redirect.children_by_field_name("destination")
            sign = next(child.type for child in redirect.children if not child.is_named)
            named = tuple(word_of(file) for file in files[:1] if not ("&" in sign and file.type == "number"))
            if ">" in sign:
                call = replace(call, outputs=call.outputs + named)
            else:
                call = replace(call, inputs=call.inputs + named)
            arguments = files[1:]  # `rm >log -r x` is `rm -r x >log`.
        call = replace(call, words=(*call.words, *map(word_of, arguments)))
    return call


def _redirections(node: Node) -> Iterator[Node]:
    for child in node.named_children:
        if child.type.endswith("_redirect"):
            yield child
            yield from _redirections(child)
