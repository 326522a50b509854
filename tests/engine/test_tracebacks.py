"""Tracebacks as runtimes print them, and where each says that it was raised."""

import json

import pytest

from qaloop.engine.raised_where import Sources
from qaloop.engine.server_log import is_a_fault
from qaloop.engine.tracebacks import tracebacks_in

PYTHON = """Traceback (most recent call last):
  File "/venv/lib/python3.11/site-packages/flask/app.py", line 917, in dispatch_request
    return view(**arguments)
  File "TOP/shop.py", line 1, in price
    return prices[name]
           ~~~~~~^^^^^^
KeyError: 'milk'
"""
NODE = """Error: no total
    at Object.<anonymous> (TOP/shop.js:2:45)
    ... 4 lines matching cause stack trace ...
    at node:internal/main/run_main_module:28:49 {
  [cause]: TypeError: Cannot read properties of undefined (reading 'toFixed')
      at price (TOP/shop.js:1:42)
      at node:internal/main/run_main_module:28:49
}
"""
JVM = """java.lang.IllegalStateException: no price
\tat Shop.main(Shop.java:3)
\tat java.base/jdk.internal.reflect.NativeMethodAccessorImpl.invoke0(Native Method)
Caused by: java.lang.NumberFormatException: For input string: "x"
\tat java.base/java.lang.Integer.parseInt(Integer.java:786)
\tat Shop.price(Shop.java:2)
\t... 8 more
"""
DOTNET = """System.NullReferenceException: Object reference not set to an instance of an object.
   at Shop.Cart.Price(String name) in TOP/Cart.cs:line 12
   at Microsoft.AspNetCore.Routing.EndpointMiddleware.Invoke(HttpContext httpContext)
"""
RAILS = """NoMethodError (undefined method `price' for nil):

app/cart.rb:4:in `total'
app/carts_controller.rb:9:in `show'
"""
GO = """2026/01/02 10:00:00 http: panic serving 127.0.0.1:5000: runtime error: index out of range [3]
goroutine 7 [running]:
net/http.(*conn).serve.func1()
\t/usr/local/go/src/net/http/server.go:1850 +0xbf
panic({0x6a0, 0xc00})
\t/usr/local/go/src/runtime/panic.go:890 +0x262
main.price({0x7, 0x1})
\tTOP/main.go:12 +0x1d
"""
PHP = """PHP Fatal error:  Uncaught DivisionByZeroError: Division by zero in TOP/cart.php:3
Stack trace:
#0 TOP/index.php(7): share(1, 0)
#1 {main}
"""
IN_PYTHON = "KeyError in shop.py, price"


def keys(log, top):
    sources = Sources(top, ["src/Shop.java", "app/cart.rb"])
    return [sources.raised(each).key for each in tracebacks_in(log.replace("TOP", str(top)))]


@pytest.mark.parametrize(
    ("log", "key"),
    [
        (PYTHON, IN_PYTHON),
        ("".join(f"web.1  | {line}\n" for line in PYTHON.splitlines()), IN_PYTHON),
        (json.dumps({"level": "error", "exception": PYTHON}), IN_PYTHON),
        (NODE, "TypeError in shop.js, price"),
        (JVM, "java.lang.NumberFormatException in src/Shop.java, Shop.price"),
        (DOTNET, "System.NullReferenceException in Cart.cs, Shop.Cart.Price"),
        (RAILS, "NoMethodError in app/cart.rb, total"),
        (GO, "panic in main.go, main.price"),
        (PHP, "DivisionByZeroError in cart.php, share"),
    ],
)
def test_an_exception_is_placed_in_the_projects_innermost_frame_of_its_first_cause(log, key, tmp_path):
    assert keys(f'"GET / HTTP/1.1" 200\n{log}\n"GET /a HTTP/1.1" 200\n', tmp_path) == [key]


def test_the_place_outlasts_new_lines_above_it_and_another_value(tmp_path):
    (tmp_path / "shop.py").write_text("return prices[name]\n")
    before = keys(PYTHON, tmp_path)
    (tmp_path / "shop.py").write_text("import os\n    return prices[name]\n")
    assert keys(PYTHON.replace("line 1,", "line 2,").replace("milk", "tea"), tmp_path) == before
    assert keys(PYTHON, tmp_path) != before


@pytest.mark.parametrize(
    "log",
    [
        "WARNING:shop:no cache, going on\n" + PYTHON,
        json.dumps({"level": 40, "err": {"stack": NODE}}),
        PYTHON.replace("KeyError: 'milk'", "BrokenPipeError: [Errno 32] Broken pipe"),
        PYTHON.replace("KeyError: 'milk'", "django.http.response.Http404: No such item"),
        PYTHON.replace("KeyError: 'milk'", "socket.gaierror: [Errno -3] Temporary failure"),
    ],
)
def test_a_warning_a_refusal_and_trouble_with_a_connection_are_no_faults(log):
    assert [is_a_fault(each) for each in tracebacks_in(log)] == [False]
    assert [is_a_fault(each) for each in tracebacks_in(PYTHON)] == [True]


def test_words_about_errors_are_no_traceback():
    assert not tracebacks_in('Error: not found\nListening at http://127.0.0.1:80\n"GET /Traceback" 404\n')
