"""A place is what the addresses of copies of one screen have in common."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath
from urllib.parse import parse_qsl, urljoin, urlsplit

from qaloop.core.urls import has_token, relative_to

ANY = "*"
MANY = 20
"""This many links that differ in one segment lead to records. Fewer may be pages, each written by itself."""
_ID = re.compile(
    r"\d+|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?=.*\d)[0-9a-f]{8,}|\d{4}-\d\d(-\d\d)?", re.I
)
_FILES = re.compile(
    r"\.(json|csv|tsv|xml|ya?ml|txt|pdf|zip|gz|tar|db|sqlite3?|png|jpe?g|gif|svg|webp|ico|mp[34]|webm|js|css"
    r"|rss|atom|ics|docx?|xlsx?|exe|dmg|whl|blob)",
    re.I,
)
_ONE_SCRIPT = re.compile(r"/?|.*\.(php|cgi|pl|aspx?|jsp)")
_ROUTING = re.compile(r"(controller|action|module|route|r|page|view|do|task|option)=[a-z][\w./-]*", re.I)
"""Where one script serves many pages, as in /index.php?controller=task&action=edit."""


def place_of(url: str, patterns: Iterable[str] = ()) -> str:
    segments = _segments(url)
    for pattern in patterns:
        wanted = pattern.split("/")
        if len(wanted) == len(segments) and all(a in (ANY, b) for a, b in zip(wanted, segments, strict=True)):
            return pattern
        if ANY in wanted[:-1] or wanted[:-1] == [""]:
            continue
        if len(segments) > len(wanted) and segments[: len(wanted) - 1] == wanted[:-1]:
            return "/".join([*wanted, *segments[len(wanted) :]])
    return "/".join(segments)


def place_of_path(url: str, patterns: Iterable[str] = ()) -> str:
    """Whatever page its query names. Stored fingerprints hold this."""
    return place_of(urlsplit(url)._replace(query="").geturl(), patterns)


def page_of(url: str) -> str:
    """The address without its fragment, and without what its query says about filters and orders."""
    path, named = urlsplit(url).path, _page_in_query(url)
    return f"{path}?{named}" if named else path


def is_arranged(url: str) -> bool:
    """Whether its query holds more than the name of a page and the ids of its records."""
    return "?" in url and not (_page_in_query(url) and all(map(_names_a_page_or_record, _query_of(url))))


def holds_a_record(place: str) -> bool:
    return bool({ANY, ":id"} & set(place.split("/")))


def patterns_among(urls: Iterable[str], least: int = MANY) -> list[str]:
    """Such as /posts/*, for a list of posts that are addressed by their titles."""
    fillers = defaultdict(set)
    for segments in map(_segments, urls):
        for index, segment in enumerate(segments):
            fillers["/".join([*segments[:index], ANY, *segments[index + 1 :]])].add(segment)
    return [pattern for pattern, found in fillers.items() if len(found) >= least]


def address_of(href: str, here: str, app_url: str) -> str | None:
    """Relative to the app's origin; None for one outside it."""
    try:
        address = relative_to(app_url, urljoin(urljoin(app_url, here), href.strip()))
    except ValueError:
        return None
    return address if address.startswith("/") and not address.startswith("//") else None


def is_file(url: str) -> bool:
    return bool(_FILES.fullmatch(PurePosixPath(urlsplit(url).path).suffix))


def is_in_page(href: str) -> bool:
    """Such a link works, if at all, on the page as it stands."""
    return href.startswith("#") or href.lower().startswith("javascript:")


def changed_keys(url: str, here: str) -> list[str]:
    """Filters and orders combine without end, so a link is known by what it changes in the query."""
    there, now = urlsplit(url), urlsplit(here)
    kept = set(parse_qsl(now.query)) if there.path == now.path else set()
    return sorted({key for key, _ in set(parse_qsl(there.query)) - kept})


def without_anchor(url: str) -> str:
    return url if _route_in(url) else url.partition("#")[0]


def _route_in(url: str) -> str:
    fragment = urlsplit(url).fragment
    return fragment.partition("?")[0].lstrip("!").rstrip("/") if fragment.startswith(("/", "!")) else ""


def _segments(url: str) -> list[str]:
    path = re.sub(r"/(index\.html?)?$", "", urlsplit(url).path)
    whole = f"{path}/#{route}" if (route := _route_in(url)) else path
    segments = [":id" if _ID.fullmatch(each) or has_token(each) else each for each in whole.split("/")]
    if named := _page_in_query(url):
        segments += [f"?{named}", *[":id"] * any(map(_names_a_record, _query_of(url)))]
    return segments


def _query_of(url: str) -> list[str]:
    return [f"{key}={value}" for key, value in parse_qsl(urlsplit(url).query)]


def _page_in_query(url: str) -> str:
    is_one_script = _ONE_SCRIPT.fullmatch(urlsplit(url).path)
    return "&".join(filter(_ROUTING.fullmatch, _query_of(url))) if is_one_script else ""


def _names_a_record(pair: str) -> bool:
    key, _, value = pair.partition("=")
    return key.lower().endswith("id") and bool(_ID.fullmatch(value))


def _names_a_page_or_record(pair: str) -> bool:
    return bool(_ROUTING.fullmatch(pair)) or _names_a_record(pair)
