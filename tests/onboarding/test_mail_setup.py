"""`init` points a project's mail at the sandbox."""

import json
import re
import shutil
from pathlib import Path

import pytest

from qaloop.core.project import find_project
from qaloop.onboarding.init import initialise
from qaloop.sandbox.sandbox import Sandbox
from qaloop.sandbox.workspace import open_workspace
from tests.support.projects import write_files
from tests.support.sandboxes import LIMIT
from tests.support.virtualenvs import make_virtualenv

MANAGE = """import os, sys
from django.core.management import execute_from_command_line
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "shop.settings")
execute_from_command_line(sys.argv)
"""
FLASK = "from flask import Flask\nfrom flask_mail import Mail\napp = Flask(__name__)\n"
EXPRESS = json.dumps({"dependencies": {"express": "*"}, "scripts": {"start": "node server.js"}})
HERE, PORT, ADDRESS = "127.0.0.1", "{port.mail}", "a@example.test"
FROM_THE_ENVIRONMENT = """import os
EMAIL_HOST, EMAIL_PORT = os.environ["SMTP_HOST"], int(os.environ["SMTP_PORT"])
"""
NODE_MODULES = Path(__file__).parents[1] / "node/node_modules"
NODEMAILER = """require("nodemailer").createTransport({
  host: process.env.SMTP_HOST,
  port: process.env.SMTP_PORT,
  auth: { user: "shop", pass: "made-up" },
  %s
}).sendMail({ from: "shop@example.test", to: "%s", text: "Hello" });"""


@pytest.mark.parametrize(
    ("files", "variables"),
    [
        (
            {
                "manage.py": MANAGE,
                "shop/settings.py": 'EMAIL_HOST = os.getenv("SMTP_HOST")\n'
                'EMAIL_PORT = env.int("SMTP_PORT", 587)\n'
                'EMAIL_USE_TLS = envbool("EMAIL_USE_TLS", "True")\nEMAIL_HOST_USER = env("EMAIL_HOST_USER")',
            },
            {"SMTP_HOST": HERE, "SMTP_PORT": PORT, "EMAIL_USE_TLS": "False"},
        ),
        (
            {
                "manage.py": "import django",
                "shop/settings.py": 'EMAIL_BACKEND = "django.core.mail.backends.console.EmailBackend"\n'
                'if EMAIL_HOST := os.getenv("SMTP_HOST"):\n    EMAIL_PORT = os.getenv("SMTP_PORT")\n'
                '    EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"',
            },
            {"SMTP_HOST": HERE, "SMTP_PORT": PORT},
        ),
        (
            {
                "app.py": FLASK + "host, port = os.environ['MAIL_SERVER'], 1\n"
                "port = os.environ.get('MAIL_PORT')\ntls = os.environ.get('MAIL_USE_TLS') is not None"
            },
            {"MAIL_SERVER": HERE, "MAIL_PORT": PORT},
        ),
        (
            {
                "package.json": EXPRESS,
                "server.js": 'require("nodemailer").createTransport({ host: process.env.SMTP_HOST, '
                "port: process.env.SMTP_PORT, secure: process.env.SMTP_SECURE === 'true' });",
                ".env": "SMTP_SECURE=true",
            },
            {"SMTP_HOST": HERE, "SMTP_PORT": PORT, "SMTP_SECURE": "false"},
        ),
    ],
    ids=["django", "django with no settings named", "flask-mail", "nodemailer"],
)
def test_the_variables_that_the_app_reads_are_set(tmp_path, files, variables):
    write_files(tmp_path, files)
    initialise(tmp_path)

    app = find_project(tmp_path).config.app
    assert app.mail and {name: value for name, value in app.env.items() if name != "PORT"} == variables


def test_an_app_that_sends_none_gets_no_mail_and_one_with_a_fixed_server_gets_a_note(tmp_path):
    write_files(tmp_path, {"plain/app.py": FLASK.replace("flask_mail", "json"), "fixed/app.py": FLASK})
    initialise(tmp_path / "plain")

    assert any(
        "how to redirect that could not be told" in note for note in initialise(tmp_path / "fixed").notes
    )
    assert not any(find_project(tmp_path / name).config.app.mail for name in ("plain", "fixed"))


async def recipients_after(command, root):
    with open_workspace(find_project(root)) as workspace:
        sandbox = Sandbox(workspace, "main", lambda event: None)
        await sandbox.prepare(None)
        result = await sandbox.run("test", command, LIMIT)
    assert result.exit_code == 0, result.output
    return [mail.recipients for mail in sandbox.mailbox.mails]


def edit_config(root, pattern, new):
    config = root / "qaloop.toml"
    config.write_text(re.sub(pattern, new, config.read_text(), flags=re.M))


@pytest.mark.parametrize(
    "settings",
    [
        'EMAIL_HOST = "mail.example.test"\nEMAIL_USE_TLS = True',
        FROM_THE_ENVIRONMENT + 'EMAIL_BACKEND = "django.core.mail.backends.console.EmailBackend"',
        FROM_THE_ENVIRONMENT + "EMAIL_USE_TLS = True",
    ],
    ids=["fixed host", "fixed backend", "fixed STARTTLS"],
)
async def test_django_sends_to_the_sandbox_whatever_its_settings_say(tmp_path, settings):
    write_files(tmp_path, {"manage.py": MANAGE, "shop/settings.py": f'SECRET_KEY = "x"\n{settings}\n'})
    make_virtualenv(tmp_path / ".venv", "django", "asgiref", "sqlparse")
    initialise(tmp_path)
    edit_config(tmp_path, r"^seed = .*", "")

    assert await recipients_after(f"python manage.py sendtestemail {ADDRESS}", tmp_path) == [(ADDRESS,)]


@pytest.mark.parametrize(
    ("option", "by_hand"), [("", ""), ("requireTLS: true", ""), ("secure: true", 'mail_tls = "implicit"')]
)
async def test_nodemailer_sends_to_the_sandbox_and_trusts_its_certificate(tmp_path, option, by_hand):
    write_files(tmp_path, {"package.json": EXPRESS, "server.js": NODEMAILER % (option, ADDRESS)})
    shutil.copytree(NODE_MODULES / "nodemailer", tmp_path / "node_modules/nodemailer")
    initialise(tmp_path)
    edit_config(tmp_path, r"^setup = .*", by_hand)

    assert await recipients_after("node server.js", tmp_path) == [(ADDRESS,)]
