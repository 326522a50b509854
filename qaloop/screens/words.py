"""What a control's name or address says about it. The words are in `vocabulary.toml`."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote

_VOCABULARY = tomllib.loads(Path(__file__).with_name("vocabulary.toml").read_text(encoding="utf-8"))
KNOWN_LANGUAGES = tuple(code for code, lists in _VOCABULARY.items() if "submit" in lists)
_OTHER_LANGUAGES = tuple(code for code in _VOCABULARY if code not in KNOWN_LANGUAGES)
_UNSPACED = re.compile("[\u0e00-\u0eff\u1100-\u11ff\u3040-\u9fff]")
"""Thai, Korean, Japanese and Chinese, in which a word need not stand between spaces."""
_SHORTEST_JOINED = 6
"""A shorter word may be a part of another by chance."""


def _plain(text: str) -> str:
    """Lower-case words between single spaces, without accents. `signOut` and `sign_out` are `sign out`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    letters = unicodedata.normalize("NFKD", spaced.casefold().replace("\u0131", "i").replace("đ", "d"))
    bare = "".join(each for each in letters if unicodedata.category(each) not in ("Mn", "Mc", "Cf"))
    return " ".join(re.findall(r"[^\W\d_]+", bare))


def _phrases(*kinds: str, languages: Iterable[str] = _VOCABULARY) -> list[str]:
    lists = (_VOCABULARY[code].get(kind, "") for code in languages for kind in kinds)
    return [phrase.strip() for each in lists for phrase in each.split(",") if phrase.strip()]


def _any_of(phrases: Iterable[str]) -> re.Pattern[str]:
    """Finds them in plain text, with or without their spaces."""
    patterns = []
    for phrase in phrases:
        words = _plain(phrase).replace(" ", " ?") + (r"\w*" if phrase.endswith("*") else "")
        patterns.append(words if _UNSPACED.search(words) else rf"\b{words}\b")
    return re.compile("|".join(patterns))


def _begins_with(phrases: Iterable[str]) -> re.Pattern[str]:
    """As whole words: "Book" but not "Bookmarks". The pattern is valid in JavaScript too."""
    words = "|".join(phrase.replace(" ", " ?") for phrase in phrases)
    return re.compile(rf"^\W*(?!add another|go \S)({words})(?![a-zà-ÿ-])", re.I)


_LOGOUT, _DESTROY, _SECRET = (_any_of(_phrases(kind)) for kind in ("logout", "destroy", "secret"))
_JOINED_LOGOUTS = tuple(
    word for each in _phrases("logout") if len(word := _plain(each).replace(" ", "")) >= _SHORTEST_JOINED
)
_ALL_KINDS = ("logout", "destroy", "secret", "common", "submit", "assent", "harmless")
_KNOWN_WORD = _any_of(_phrases(*_ALL_KINDS, languages=KNOWN_LANGUAGES))
_OTHER_WORD = _any_of(_phrases(*_ALL_KINDS, languages=_OTHER_LANGUAGES))
_HARMLESS, _ASSENT = _any_of(_phrases("submit", "harmless")), _any_of(_phrases("assent"))
_CANCEL, _EDIT, _ADD, _NEXT = (_any_of(_phrases(kind)) for kind in ("cancel", "edit", "add", "next"))
_PLACE_OF_RECORD = re.compile(r"^\W*(archive|trash)\W*$", re.I)

SUBMITTING = _begins_with(_phrases("submit", "assent"))
DISMISSING = re.compile(r"^\W*(accept|agree|i agree|allow|got it|ok|close|dismiss|skip|no thanks)\b", re.I)
SKIPPING = re.compile(r"^\W*(skip|jump) (to|navigation)\b", re.I)
THEMING = re.compile(r"\b(dark|night|theme)\b", re.I)


def leaves(name: str, url: str | None = None) -> bool:
    """Whether the control or link logs out. An address may join its words, as `/dologout.php` does."""
    address = _words_in(url)
    return bool(_LOGOUT.search(_plain(name)) or _LOGOUT.search(address)) or any(
        word.startswith(_JOINED_LOGOUTS) or word.endswith(_JOINED_LOGOUTS) for word in address.split()
    )


def destroys(name: str, url: str | None = None) -> bool:
    """A link that is called no more than "Archive" or "Trash" leads to that place."""
    if url and _PLACE_OF_RECORD.match(name) and not re.search(r"\d", url):
        return False
    return name.startswith(tuple("×✕✖🗑")) or any(map(_DESTROY.search, (_plain(name), _words_in(url))))


def cancels(name: str) -> bool:
    return bool(_CANCEL.match(_plain(name)))


def edits(name: str) -> bool:
    return bool(_EDIT.search(_plain(name)))


def opens_a_form(name: str, url: str | None = None) -> bool:
    """Whether the control or link is likely to add or edit a record."""
    words = f"{_plain(name)} {_words_in(url)}"
    return name.strip() == "+" or bool(_ADD.search(words) or _EDIT.search(words))


def turns_the_page(name: str) -> bool:
    """Forwards."""
    return name.strip() in ("›", ">", "→", "⟩") or bool(_NEXT.match(_plain(name)))


def is_secret(name: str) -> bool:
    return bool(_SECRET.search(_plain(name)))


def is_harmless(name: str, has_fields: bool) -> bool:
    """False for any name that is not known. Without fields, "OK" or "Continue" may agree to anything."""
    words = _plain(name)
    is_known = _HARMLESS.match(words) or (has_fields and _ASSENT.match(words))
    return bool(is_known) and not (destroys(name) or leaves(name))


def is_in_known_language(text: str, declared: str = "") -> bool:
    """`declared` is the page's `lang`. It is not trusted alone: templates say "en" whatever is written."""
    if declared and re.split("[-_]", declared.lower())[0] not in KNOWN_LANGUAGES:
        return False
    plain = _plain(text)
    if sum(not letter.isascii() for letter in plain) > len(plain) / 10:
        return False
    known, other = (len(set(each.findall(plain))) for each in (_KNOWN_WORD, _OTHER_WORD))
    return known > other or (bool(declared) and not other)


def masked(name: str) -> str:
    """Without the counts, dates and ids that change from one visit to the next."""
    return re.sub(r"\d+", "#", name)[:60]


def _words_in(url: str | None) -> str:
    """Both with and without a break at each capital, for `/userLogout` and for `/LoGOut`."""
    address = unquote(unquote(url or ""))
    return f"{_plain(address)} {_plain(address.lower())}"
