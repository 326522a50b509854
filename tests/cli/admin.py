"""Django's admin in one file, with everyone logged in as its superuser."""

import os

import django
from django.conf import settings
from django.core.management import execute_from_command_line

APPS = ("admin", "auth", "contenttypes", "sessions", "messages", "staticfiles")
CONTEXT = ("template.context_processors.request", "contrib.auth.context_processors.auth")


def as_superuser(get_response):
    def respond(request):
        from django.contrib.auth.models import User

        request.user = User.objects.get_or_create(username="root", is_staff=True, is_superuser=True)[0]
        return get_response(request)

    return respond


settings.configure(
    DEBUG=True,
    SECRET_KEY="made-up",
    ROOT_URLCONF=__name__,
    STATIC_URL="/static/",
    INSTALLED_APPS=[f"django.contrib.{each}" for each in APPS],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": os.environ["DATABASE"]}},
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
        f"{__name__}.as_superuser",
    ],
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "APP_DIRS": True,
            "OPTIONS": {
                "context_processors": [
                    f"django.{each}" for each in (*CONTEXT, "contrib.messages.context_processors.messages")
                ]
            },
        }
    ],
)
django.setup()
urlpatterns = [django.urls.path("", django.contrib.admin.site.urls)]
execute_from_command_line()
