"""A project with several users and mail, on `club_server.py`."""

import json
from pathlib import Path

from qaloop.core.flow import Flow
from tests.support.projects import make_project

SERVER = Path(__file__).with_name("club_server.py").read_text(encoding="utf-8")
TOTP_KEY = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ"
IS_LOGGED_IN = {"expect": "visible", "target": {"role": "link", "name": "Log out"}}


def goto(url):
    return {"do": "goto", "url": url}


def be(user, **more):
    return {"do": "as", "user": user, **more}


def enter(name, text):
    return {"do": "type", "target": {"role": "textbox", "name": name}, "text": text}


def press(name, role="button"):
    return {"do": "click", "target": {"role": role, "name": name}}


def sees(text, kind="visible"):
    return {"expect": kind, "target": {"text": text}}


def logging_in(name, password=None):
    entries = [enter("Email", f"{name}@example.com"), enter("Password", password or f"{name}-pass-1")]
    return [goto("/login"), *entries, press("Log in")]


def flow_of(*steps):
    return Flow.model_validate({"version": 2, "steps": list(steps)})


def make_club(folder, first="alice", users=(), faults="", extras="", config="", logins=None):
    flows = {name: [*logging_in(name), IS_LOGGED_IN] for name in filter(None, (first, *users))} | (
        logins or {}
    )
    files = {f"qa/{name}.json": json.dumps({"steps": steps}) for name, steps in flows.items()}
    login = f'login = "qa/{first}.json"' if first else ""
    tables = "".join(f'[app.users.{name}]\nlogin = "qa/{name}.json"\n' for name in users)
    app = f"""
[app]
start = "python3 -S server.py {{port}}"
url = "http://127.0.0.1:{{port}}/"
mail = true
env = {{ MAIL_PORT = "{{port.mail}}", FAULTS = "{faults}", EXTRAS = "{extras}" }}
{login}
"""
    return make_project(folder, {"server.py": SERVER, **files}, app + tables + config)
