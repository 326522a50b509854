from pathlib import Path

SECRET_KEY = "made-up"
DEBUG = True
ROOT_URLCONF = "polls.urls"
INSTALLED_APPS = ["django.contrib.sessions"]
DATABASES = {
    "default": {"ENGINE": "django.db.backends.sqlite3", "NAME": Path(__file__).parent.parent / "db.sqlite3"}
}
