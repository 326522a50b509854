"""Pointing a project's mail at the sandbox's mailbox, for Django, Flask-Mail and Nodemailer."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path

from qaloop.onboarding.stacks.part import AppPart, text_of

DJANGO_SETTINGS = "qa/django/qaloop_settings.py"
MOST_FILES = 3000
_NOT_THE_APP = re.compile(r"^\.|^(tests?|node_modules|migrations|build|dist|static|venv|env|qa)$|^test_")
_SOURCES = (".py", ".js", ".cjs", ".mjs", ".ts", ".mts")
_SENDERS = {
    "Django": r"django\.core\.mail|django\.contrib\.auth\.urls|PasswordReset|allauth|\bEMAIL_HOST\b",
    "Flask-Mail": r"\bflask_mail(man)?\b",
    "Nodemailer": r"""["']nodemailer["']""",
}
_READ = re.compile(
    r"""(?:(?:env|config)[\w.]*[(\[]\s*["']|\benv\.)(?P<name>[A-Z_]*(?:MAIL|SMTP)[A-Z_]*)(?=(?P<rest>.*))"""
)
_SMTP_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
_VALUES = {
    r"(HOST|HOSTNAME|SERVER)$": "127.0.0.1",
    r"PORT$": "{port.mail}",
    r"^(EMAIL|SMTP|MAIL|MAILER)_URL$": "smtp://127.0.0.1:{port.mail}",
    r"EMAIL_BACKEND$": _SMTP_BACKEND,
}
_ENCRYPTION = re.compile(r"(TLS|SSL|SECURE)$")
_FIXED_STARTTLS = re.compile(r"""(requireTLS|MAIL_USE_TLS)["'\]]*\s*[:=]\s*[Tt]rue\b""")


@dataclass
class MailSetup:
    env: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    note: str = "[app.env] sends the app's mail to qaloop, which catches it."
    needs_starttls: bool = False


def mail_setup(root: Path, parts: list[AppPart], given: dict[str, str]) -> MailSetup | None:
    """None if the project sends none. `given` has the variables of its env files."""
    source = "\n".join(text_of(file) for file in _sources(root))
    django = next((part for part in parts if part.stack == "Django"), None)
    seen = (
        name for name, sign in _SENDERS.items() if (django or name != "Django") and re.search(sign, source)
    )
    if not (sender := next(seen, None)):
        return None
    env = {}
    for read in _READ.finditer(source):
        name = read["name"]
        if value := next((value for ending, value in _VALUES.items() if re.search(ending, name)), None):
            env[name] = value
        # Some apps take any value for on, so one that is off already is left unset.
        elif _ENCRYPTION.search(name) and (name in given or re.match(r"""["'],.*\bTrue\b""", read["rest"])):
            env[name] = "false" if sender == "Nodemailer" else "False"
    is_redirected = all(any(part in value for value in env.values()) for part in ("{port.mail}", "127.0"))
    has_fixed_backend = "EMAIL_BACKEND" in source and not any("EMAIL_BACKEND" in name for name in env)
    module = django and re.search(
        r"""MODULE["'],\s*["']([\w.]+)""", text_of(root / django.folder / "manage.py")
    )
    # Settings that name the SMTP back end beside another may choose it. Adding to them is surer.
    may_send = not has_fixed_backend or (not module and _SMTP_BACKEND in source)
    if is_redirected and may_send:
        return MailSetup(env, needs_starttls=bool(_FIXED_STARTTLS.search(source)))
    if sender == "Django" and module:
        text = (files(__package__) / "django_settings.py.txt").read_text().replace("MODULE", module[1])
        env |= {  # Their settings may not load without the variables that they read.
            "DJANGO_SETTINGS_MODULE": Path(DJANGO_SETTINGS).stem,
            "PYTHONPATH": str(Path(DJANGO_SETTINGS).parent),
            "QALOOP_MAIL_PORT": "{port.mail}",
        }
        note = f"{DJANGO_SETTINGS} adds to your settings, to send mail to qaloop."
        return MailSetup(env, {DJANGO_SETTINGS: text}, note)
    return MailSetup(
        note=f"The app sends mail with {sender}, and how to redirect that could not be told. "
        "To test its mail, have it send by SMTP to 127.0.0.1 on {port.mail}, and set app.mail = true."
    )


def _sources(root: Path) -> Iterator[Path]:
    left = MOST_FILES
    for folder, inner, names in os.walk(root):
        inner[:] = sorted(
            each
            for each in inner
            if not (_NOT_THE_APP.search(each) or Path(folder, each, "pyvenv.cfg").exists())
        )
        for name in sorted(names):
            if name.endswith(_SOURCES) and not _NOT_THE_APP.search(name):
                yield Path(folder, name)
                if not (left := left - 1):
                    return
