from django.db import connection
from django.http import HttpResponse
from django.urls import path

# The planted bug: the second button has no name.
PAGE = """<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">
<title>Polls</title><h1>Polls</h1><p role="status">{} votes</p>
<form method="post"><button>Vote</button> <button style="width: 32px; height: 32px"></button></form>"""


def polls(request):
    with connection.cursor() as cursor:
        if request.method == "POST":
            cursor.execute("insert into votes values (1)")
        return HttpResponse(PAGE.format(cursor.execute("select count(*) from votes").fetchone()[0]))


urlpatterns = [path("polls/", polls)]
