"""A club whose members keep notes. It runs as a project's own server; FAULTS names the bugs to plant."""

import hashlib
import hmac
import os
import secrets
import smtplib
import ssl
import struct
import sys
import time
from email.message import EmailMessage
from html import escape
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

FAULTS = os.environ.get("FAULTS", "").split()
EXTRAS = os.environ.get("EXTRAS", "").split()
OWN = f"http://127.0.0.1:{sys.argv[1]}"
SHARED = "/s/x7Kq2mVb9TzR4wLp8"
ASKING_FIRST = {"asks": "Sign out", "asks-in-welsh": "Allgofnodi"}
passwords = {f"{name}@example.com": f"{name}-pass-1" for name in ("alice", "bob", "root", "carol")}
notes = [("alice@example.com", "Tax papers"), ("bob@example.com", "Holiday ideas")]
sessions, tokens, wall = {}, {}, {}


def code_at(moment):
    mac = hmac.digest(b"12345678901234567890", struct.pack(">Q", int(moment // 30)), hashlib.sha1)
    return f"{(struct.unpack_from('>I', mac, mac[-1] & 15)[0] & 0x7FFFFFFF) % 10**6:06}"


def send(to, subject, text):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "club@example.com", to, subject
    message.set_content(text)
    with smtplib.SMTP("127.0.0.1", int(os.environ["MAIL_PORT"]), "localhost") as server:
        if "starttls" in EXTRAS:
            server.starttls(context=ssl.create_default_context())
        server.send_message(message)


def link(kind, to, password=""):
    tokens[token := f"a1{secrets.token_hex(12)}"] = to, password
    return f"{OWN}/{kind}/{token}"


def failing(message):
    return f"<script>throw new Error('{message}')</script>"


def form(button, *fields):
    kinds = {"Email": "email", "Password": "password", "Again": "password"}
    inputs = (
        f'<label>{each} <input name="{each}" type="{kinds.get(each, "text")}"></label>' for each in fields
    )
    return f'<form method="post">{"".join(inputs)}<button>{button}</button></form>'


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.cookie = SimpleCookie(self.headers.get("Cookie", "")).get("session")
        self.user = sessions.get(self.cookie and self.cookie.value)
        self.sent = dict(parse_qsl(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()))
        _, name, self.rest = f"{self.path}/".split("/", 2)
        self.rest = self.rest.strip("/")
        if open_to_all := getattr(self, f"open_{name}", None):
            return open_to_all()
        if not (page := getattr(self, f"own_{name}", None)):
            return self.show("Not found", status=404)
        return page() if self.user else self.go("/login")

    do_POST = do_GET

    def show(self, title, body="", status=200):
        links = '<a href="/">Home</a> <a href="/logout">Log out</a>' if self.user else ""
        links += ' <a href="/admin">Admin</a>' * (
            self.is_admin or bool(self.user and "offers-admin" in FAULTS)
        )
        self.send_response(status)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        page = f"<title>{title}</title><nav>{links}</nav><main><h1>{title}</h1>{body}</main>"
        self.wfile.write(f'<!doctype html><html lang="en">{page}'.encode())

    def go(self, path, user=None):
        self.send_response(303)
        self.send_header("Location", path)
        if user:
            sessions[key := secrets.token_hex(16)] = user
            self.send_header("Set-Cookie", f"session={key}; Path=/; HttpOnly")
        self.end_headers()

    @property
    def is_admin(self):
        return self.user == "root@example.com"

    def open_login(self):
        email = self.sent.get("Email", "")
        if email in passwords and passwords[email] == self.sent.get("Password"):
            return self.go("/code") if email.startswith("carol") else self.go("/", email)
        more = {"join": "Join", "forgot": "Forgot your password?", "news/1": "Open day"}
        links = " ".join(f'<a href="/{path}">{name}</a>' for path, name in more.items() if path in EXTRAS)
        return self.show("Log in", form("Log in", "Email", "Password") + links)

    def open_code(self):
        if self.sent.get("Code") in [code_at(time.time() - 30 * back) for back in range(20)]:
            return self.go("/", "carol@example.com")
        return self.show("Code", form("Confirm", "Code"))

    def open_logout(self):
        if (asking := ASKING_FIRST.keys() & EXTRAS) and self.command == "GET":
            return self.show("Leaving?", form(ASKING_FIRST[asking.pop()]))
        if self.cookie and "keeps-session" not in FAULTS:
            sessions.pop(self.cookie.value, None)
        return self.go("/login")

    def open_join(self):
        if not (email := self.sent.get("Email")) or not self.sent.get("Password"):
            return self.show("Join", form("Sign up", "Email", "Password", "Again"))
        send(email, "Bestätigung", f"Open {link('confirm', email, self.sent['Password'])}.")
        return self.show("Look in your mail")

    def open_confirm(self):
        email, password = tokens.pop(self.rest, ("", ""))
        passwords[email] = password
        self.go("/login")

    def open_forgot(self):
        if (email := self.sent.get("Email")) in passwords:
            extra = "Hello undefined\n" * ("bad-mail" in FAULTS) + f"Help is at {OWN}/desk\n" * (
                "desk" in EXTRAS
            )
            try:
                send(email, "Reset your password", f"{extra}{link('reset', email)}\nYour code is 481516.")
            except smtplib.SMTPException:
                return self.show("Server error", status=500)
        return self.show("Forgotten password", form("Send", "Email"))

    def open_reset(self):
        if self.rest not in tokens:
            return self.show("Not found", status=404)
        if password := self.sent.get("Password"):
            email = tokens.pop(self.rest)[0]
            if "refuses" in EXTRAS:
                return self.show("Sorry", "<p>That link is invalid.</p>")
            passwords[email] = password.lower() if "garbles-password" in FAULTS else password
            return self.go("/", email) if "lets-in" in EXTRAS else self.show("Password changed")
        return self.show("New password", form("Save", "Password", "Again"))

    def open_news(self):
        self.show("Open day", "<p>Everyone is welcome.</p>")

    def open_s(self):
        self.show(notes[0][1], "<p>A copy for whoever has this address.</p>")

    def open_help(self):
        self.show("Help", "<p>Ask at the desk.</p>")

    def open_desk(self):
        self.show("Not found", status=404) if "bad-mail" in FAULTS else self.open_help()

    def own_(self):
        if "wall" in EXTRAS:
            return self.own_wall()
        if title := self.sent.get("Title"):
            notes.append((self.user, title))
            return self.go("/")
        own = [(f"/notes/{at}", title) for at, (owner, title) in enumerate(notes) if owner == self.user]
        if "look-alikes" in EXTRAS and self.user.startswith("alice"):
            own += [(SHARED, notes[0][1]), ("/news/1", "Open day")]
        rows = "".join(f'<li><a href="{path}">{escape(title)}</a></li>' for path, title in own)
        more = {
            "help": '<a href="/help">Help</a>',
            "board": '<a href="/board">Board</a>',
            "add": form("Add", "Title"),
        }
        return self.show("Notes", f"<ul>{rows}</ul>" + "".join(more[each] for each in more if each in EXTRAS))

    def own_notes(self):
        owner, title = notes[int(self.rest)] if int(self.rest) < len(notes) else ("", "")
        if owner == self.user or self.is_admin or (owner and "leaks" in FAULTS):
            return self.show(escape(title), "<p>A private note.</p>")
        return self.show("Not found", status=404)

    def own_wall(self):
        """One text that all may edit. Whoever wrote it last is told by mail."""
        if (text := self.sent.get("Text")) and wall.get("author", self.user) != self.user:
            send(wall["author"], "Your text was edited", f"{OWN}/edits")
            wall["trouble"] = failing("edited by another") * ("bad-edit" in FAULTS)
        wall.update({"author": self.user, "text": text} if text else {})
        self.show(
            "Wall", f"<p>{escape(wall.get('text', ''))}</p>{form('Save', 'Text')}{wall.pop('trouble', '')}"
        )

    def open_edits(self):
        self.show("Edits", failing("opened from a mail") * ("bad-edit" in FAULTS))

    def own_board(self):
        self.show("Board", "".join(f"<p>{escape(title)}</p>" for _, title in notes[2:]))

    def own_admin(self):
        self.show("Admin") if self.is_admin else self.show("Forbidden", status=403)

    def log_message(self, *arguments):
        pass


def serve(handler):
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), handler).serve_forever()


if __name__ == "__main__":
    serve(Handler)
