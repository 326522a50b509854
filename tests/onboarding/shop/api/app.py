import os

import psycopg
from flask import Flask

app = Flask(__name__)


def query(text):
    with psycopg.connect(os.environ["DATABASE_URL"]) as connection:
        return [row[0] for row in connection.execute(text)]


@app.get("/items")
def items():
    return query("select name from items order by id")


@app.post("/items")
def add_item():
    return query("insert into items (name) values ('Bread') returning name")


@app.after_request
def allow_the_front_end(answer):
    answer.headers["Access-Control-Allow-Origin"] = "*"
    return answer
