"""`init` points a project's mail at the sandbox."""

import json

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
HERE, PORT = "127.0.0.1", "{port.mail}"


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
    ids=["django", "flask-mail", "nodemailer"],
)
def test_the_variables_that_the_app_reads_are_set(tmp_path, files, variables):
    write_files(tmp_path, files)
    initialise(tmp_path)

    app = find_project(tmp_path).config.app
    assert app.mail and {name: value for name, value in app.env.items() if name != "PORT"} == variables


def test_an_app_that_sends_none_gets_no_mail_and_one_with_a_fixed_server_gets_a_note(tmp_path):
    write_files(tmp_path, {"plain/app.py": FLASK.replace("flask_mail", "json"), "fixed/app.py": FLASK})
    initialise(tmp_path / "plain")

    assert any("takes no host and port" in note for note in initialise(tmp_path / "fixed").notes)
    assert not any(find_project(tmp_path / name).config.app.mail for name in ("plain", "fixed"))


async def test_django_sends_to_the_sandbox_whatever_its_settings_say(tmp_path):
    settings = 'SECRET_KEY = "x"\nEMAIL_HOST = "mail.example.test"\nEMAIL_USE_TLS = True\n'
    write_files(tmp_path, {"manage.py": MANAGE, "shop/settings.py": settings})
    make_virtualenv(tmp_path / ".venv", "django", "asgiref", "sqlparse")
    initialise(tmp_path)
    config = tmp_path / "qaloop.toml"
    config.write_text(config.read_text().replace("migrate --noinput", "check"))

    with open_workspace(find_project(tmp_path)) as workspace:
        sandbox = Sandbox(workspace, "main", lambda event: None)
        await sandbox.prepare(None)
        result = await sandbox.run("test", "python manage.py sendtestemail a@example.test", LIMIT)

    assert result.exit_code == 0, result.output
    assert [mail.recipients for mail in sandbox.mailbox.mails] == [("a@example.test",)]
