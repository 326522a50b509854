"""A club's members: a server-rendered app under /members, and a single-page one under /spa.

WAYS names what it does besides the plain right thing. Some are faults, and some are an app's good right.
"""

# ruff: noqa: E501
# Its lines of HTML are best read whole.
import html
import json
import os
import re
import sys
import time
from datetime import date, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from random import Random
from urllib.parse import parse_qs, quote, unquote, urlencode, urlsplit

WAYS = set(os.environ.get("WAYS", "").split())
POLISH = {
    "Name": "Imię", "Note": "Uwaga", "Fee": "Składka", "Joined": "Od kiedy", "Level": "Poziom", "Sports": "Sporty",
    "Paid": "Opłacone", "Save": "Zapisz", "Save and stay": "Zapisz i zostań", "Cancel": "Anuluj", "Edit": "Edytuj",
    "Delete": "Usuń", "Search": "Szukaj", "Next": "Dalej", "New": "Nowy", "members": "osób",
    "Name is required.": "Podaj imię.", "Fee is not a number.": "To nie liczba.",
}  # fmt: skip
LEVELS, SPORTS, PAGE = ("Junior", "Senior"), ("Golf", "Judo", "Polo"), 4
NAMES = ("Ann Ash", "Bob Ash", "Cy Oak", "Di Ash", "Ed Ash", "Flo Ash", "Gus O'Day", "Hal Ash", "Ivy Elm")
FEES = ("9", "10", "25", "100", "8", "30", "7", "45", "200")
members = {
    at + 1: {"name": name, "note": "Keen", "fee": FEES[at], "joined": f"2020-03-1{at}", "level": LEVELS[1 - at % 2]}
    | {"sports": ["Golf"], "paid": at % 2 == 1, "phone": f"555 010{at}", "shown_at": 0}
    for at, name in enumerate(NAMES)
}  # fmt: skip
LEAVING = """type="button" onclick="location = '/members'" """
user = {"password": "pw", "bio": ""}
e = html.escape


def t(text):
    return POLISH.get(text, text) if "polish" in WAYS else text


def page(body):
    nav = '<nav><a href="/members">Club</a></nav>'
    if "login" in WAYS:
        nav += '<a href="/settings">Settings</a> <a href="/logout">Log out</a>'
    return f'<!doctype html><meta charset="utf-8"><title>Club</title>{nav}<main>{body}</main>'


def found(query):
    words, level = query.get("q", "").lower(), query.get("level")
    words = "" if level and "filter-ignores-search" in WAYS else words
    words = words.replace("'", "''") if "search-quotes" in WAYS else words
    shown = [
        at for at, each in members.items() if each["shown_at"] < time.time() and not each.get("archived")
    ]
    ids = [at for at in shown if words in members[at]["name"].lower()]
    if "fuzzy" in WAYS:
        ids += [at for at in shown if at not in ids and words[-3:] in members[at]["name"].lower()]
    ids = [at for at in ids if level in (None, members[at]["level"])]
    if query.get("sort"):
        ids.sort(key=lambda at: (str if "sorts-as-text" in WAYS else float)(members[at]["fee"] or "0"))
    return ids[:PAGE] if words and "search-one-page" in WAYS else ids


def link_to(at):
    name = members[at]["name"]
    return f"/members/{at}/{name if 'link-unescaped' in WAYS else quote(name, safe='')}"


def shown(text):
    text = text if "shows-markup" in WAYS or "markdown" in WAYS else e(text)
    text = e(text) if "shows-escaped" in WAYS else text
    return re.sub(r"\*(\w+)\*", r"<i>\1</i>", text) if "markdown" in WAYS else text


def listing(query):
    ids, number = found(query), int(query.get("page", 1))
    start = (number - 1) * (PAGE - ("pages-overlap" in WAYS))
    on_page = ids[start : start + PAGE]
    if "pins" in WAYS and 1 in ids:
        on_page = [1, *(at for at in on_page if at != 1)]
    rows = "".join(
        f"""<tr><td><input type="checkbox" name="id" value="{at}" form="bulk" aria-label="Pick">{start + place + 1 if "numbers-rows" in WAYS else ""}
        <td><a href="{e(link_to(at))}">{shown(members[at]["name"])}</a>{" (pinned)" * (at == 1 and "pins" in WAYS)}<td>{members[at]["fee"]}
        <td>{members[at]["level"]}<td>{"Yes" if members[at]["paid"] else "No"}
        <td><a href="/edit/{at}">{t("Edit")}</a>
        <form method="post" action="/delete"><button name="id" value="{place + 1 if "deletes-by-place" in WAYS and query else at}"
        >{t("Delete")}</button></form>"""
        for place, at in enumerate(on_page)
    )  # fmt: skip
    kept = {} if "paging-forgets" in WAYS else query
    more = f'<a href="?{e(urlencode(kept | {"page": number + 1}))}">{t("Next")}</a>'
    count = len(ids) + ("miscounts" in WAYS and len(ids) > PAGE)
    filters = " ".join(
        f'<a href="?{e(urlencode({"q": query.get("q", ""), "level": each}))}">{each}</a>' for each in LEVELS
    )
    return f"""<h1>Club</h1><a href="/edit/0">{t("New")}</a> <p>{count} {t("members")}</p> <p>{filters}</p>
    <form method="get"><input type="search" name="q" aria-label="{t("Search")}" value="{e(query.get("q", ""))}"></form>
    <table><thead><tr><th><th>{t("Name")}<th><a href="?sort=fee">{t("Fee")}</a><th>{t("Level")}<th>{t("Paid")}<th>
    </thead><tbody>{rows}</tbody></table> {more if start + PAGE < len(ids) else ""}
    <form id="bulk" method="post" action="/delete"><button>{t("Delete")}</button></form>"""  # fmt: skip


def form(at, values, error=""):
    def options(labels, chosen):
        return "".join(f"<option {'selected' * (each in chosen)}>{each}</option>" for each in labels)

    def text(label, kind="text"):
        value = values.get(label.lower(), "")
        value = value if "value-unescaped" in WAYS else e(value)
        return f'<p><label>{t(label)} <input type="{kind}" name="{label.lower()}" value="{value}"></label>'

    level = [] if "level-not-shown" in WAYS else [values.get("level")]
    extra = text("Slug") + text("Total") + text("Stamp") if "computes" in WAYS else ""
    return f"""<h1>Member</h1><form method="post" action="/edit/{at}">{f'<p role="alert">{t(error)}' * bool(error)}
    {text("Name")}{text("Note")}{text("Fee")}{text("Joined", "date")}{extra}
    <p><label>{t("Level")} <select name="level">{options(LEVELS, level)}</select></label>
    <p><label>{t("Sports")} <select name="sports" multiple>{options(SPORTS, values.get("sports", []))}</select></label>
    <p><label><input type="checkbox" name="paid" {"checked" * bool(values.get("paid"))}> {t("Paid")}</label>
    <p><label><input type="checkbox" name="notify" {"checked" * bool(values.get("notify"))}> Notify</label>
    <p><label>PIN <input type="password" name="pin"></label>
    <p><button>{t("Save")}</button> <button name="stay" value="1">{t("Save and stay")}</button>
    <button {"" if "cancel-saves" in WAYS else LEAVING}>{t("Cancel")}</button></form>"""  # fmt: skip


def store(at, values):
    old = members.get(at, {"phone": "", "fee": "", "note": "", "paid": False})
    new = old | {key: value for key, value in values.items() if key != "notify"} | {"shown_at": 0}
    if "tidies" in WAYS:
        new |= {
            "name": new["name"].strip().upper(),
            "fee": new["fee"] and f"{round(float(new['fee']) / 3) * 3:.2f}",
        }
    if "computes" in WAYS:
        new |= {"slug": re.sub(r"\W+", "-", new["name"].lower()), "total": str(float(new["fee"] or 0) * 12)}
        new |= {"stamp": time.strftime("%Y-%m-%d %H:%M:%S")}
    faults = {
        "note-not-saved": {"note": old["note"]},
        "note-not-cleared": {"note": new["note"] or old["note"]},
        "zero-lost": {"fee": new["fee"] if new["fee"] != "0" else ""},
        "last-sport-only": {"sports": new.get("sports", [])[-1:]},
        "paid-sticks": {"paid": new["paid"] or old["paid"]},
        "phone-erased": {"phone": ""},
        "accents-garbled": {"note": new["note"].encode().decode("latin-1")},
        "day-early": {"joined": new.get("joined") and str(date.fromisoformat(new["joined"]) - timedelta(1))},
        "late": {"shown_at": time.time() + 2},
    }
    for way in WAYS & faults.keys():
        new |= faults[way]
    members[at := at or max(members, default=0) + 1] = new
    return at


def save(at, sent):
    values = {key: sent.get(key, [""])[0] for key in ("name", "note", "fee", "joined", "level")}
    values |= {"sports": sent.get("sports", []), "paid": "paid" in sent, "notify": "notify" in sent}
    is_number = re.fullmatch(r"\d*" if "no-negatives" in WAYS else r"(-?\d+(\.\d+)?)?", values["fee"])
    if (
        error := "Name is required."
        if not values["name"].strip()
        else ""
        if is_number
        else "Fee is not a number."
    ):
        if "half-saves" in WAYS and at:
            members[at]["note"] = values["note"]
        return 422, page(form(at, values | ({"paid": False} if "error-unticks" in WAYS else {}), error))
    at = store(at, values)
    return 303, f"/edit/{at}" if "stay" in sent and "stay-leaves" not in WAYS else "/members"


def get(path, query):
    if path == "/spa":
        return 200, Path("spa.html").read_text().replace("WAYS_HERE", json.dumps(sorted(WAYS)))
    if path == "/api":
        return 200, json.dumps([members[at] | {"id": at} for at in found(query)])
    if path == "/settings":
        return 200, page(f"""<form method="post"><label>Bio <textarea name="bio">{e(user["bio"])}</textarea></label>
        <label>Town <input name="town"></label><label>Web <input name="web"></label>
        <label>New password <input type="password" name="password"></label><button>Save</button></form>""")
    if path in ("/login", "/logout"):
        return 200, '<form method="post" action="/login"><input type="password" name="password"></form>'
    if (match := re.fullmatch(r"/edit/(\d+)", path)) and int(match[1]) in (0, *members):
        return 200, page(form(match[1], members.get(int(match[1]), {})))
    if (match := re.fullmatch(r"/members/(\d+)/[^/]+", path)) and (member := members.get(int(match[1]))):
        facts = "".join(f"<dt>{key.title()}<dd>{shown(member[key]) or '-'}" for key in ("note", "phone"))
        return 200, page(
            f"<h1>{shown(member['name'])}</h1><dl>{facts}</dl><p>{member.get('stamp', 'Seen on 3 March')}"
        )
    return (200, page(listing(query))) if path in ("/", "/members") else (404, page("<h1>Not found</h1>"))


def post(path, body):
    sent = parse_qs(body, keep_blank_values=True)
    if path == "/api":
        values = json.loads(body)
        return 200, json.dumps(store(values.pop("id", 0), values))
    if path == "/login":
        return 303, "/members" if sent["password"] == [user["password"]] else "/login"
    if path == "/settings":
        password = sent["password"][0]
        user.update(
            bio=sent["bio"][0], password=password if password or "locks-out" in WAYS else user["password"]
        )
        return 303, "/settings"
    if path == "/delete":
        ids = [int(each) for each in sent.get("id", [])]
        ids += list(members) if "deletes-all" in WAYS else []
        for at in ids[:1] if "deletes-first-only" in WAYS else ids:
            members[at]["archived"] = True
        return 303, "/members"
    return save(int(path.rpartition("/")[2]), sent)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        path = (
            address.path if "link-unescaped" in WAYS or "/members/" in address.path else unquote(address.path)
        )
        self.answer(*get(path, {key: values[0] for key, values in parse_qs(address.query).items()}))

    def do_POST(self):
        self.answer(*post(self.path, self.rfile.read(int(self.headers["Content-Length"])).decode()))

    def answer(self, status, text):
        self.send_response(status)
        self.send_header(
            *(("Location", text) if status == 303 else ("Content-Type", "text/html; charset=utf-8"))
        )
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


if "random-ids" in WAYS:  # As a seed would make them: anew for each commit.
    first_id = Random(Path("version").read_text()).getrandbits(50)
    members = {first_id + at: member for at, member in members.items()}
if "empty" in WAYS:
    members.clear()
ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
