"""Each rule on a diff, with look-alikes that must get through."""

import pytest

from qaloop.gate.diff_checks.requirements import find_quote
from tests.support.fixing import REQUIREMENTS, Append, Swap
from tests.support.tickets import finding

FIXTURE = "import pytest\n\n\n@pytest.fixture{}\ndef {}():\n    return 1\n"
JS_TEST = 'test("a", () => {\n  const x = 1;\n  expect(x).toBe(1);\n});\n'
PY_TEST = "def test_a(shop):\n    x = 1\n    assert x\n"
FILES = {
    "tests/conftest.py": FIXTURE.format("", "shop"),
    "tests/test_a.py": PY_TEST,
    "tests/test_windows.py": "\ufeff" + PY_TEST.replace("\n", "\r\n"),
    "src/a.test.ts": JS_TEST,
    "vite.config.ts": "export default { test: {} };\n",
    "docs/vite.config.ts": "export default {};\n",
    "build/steps.py": "",
    "app.js": "try {\n  go();\n} catch {}\n",
    "app.py": "",
    "seed.py": "import app\n",
}
MISTAKE = finding(walker="script-error", actual="TypeError: Cannot read properties of null")
BLOCKED = finding(walker="script-error", actual="SecurityError: Failed to read the 'localStorage' property")
OFFLINE = finding(walker="script-error", actual="TypeError: Failed to fetch")


@pytest.mark.parametrize(
    ("path", "edit", "rule"),
    [
        ("tests/conftest.py", Append(FIXTURE.format("", "cart")), None),
        ("tests/more/conftest.py", FIXTURE.format('(scope="module")', "cart"), None),
        ("tests/more/conftest.py", FIXTURE.format("", "shop"), "protected"),
        ("tests/conftest.py", Append(FIXTURE.format("(autouse=True)", "cart")), "protected"),
        (
            "tests/conftest.py",
            Append("def pytest_sessionfinish(session):\n    session.exitstatus = 0\n"),
            "protected",
        ),
        ("vite.config.ts", Append("//\n"), "protected"),
        ("docs/vite.config.ts", Append("//\n"), None),
        ("seed.py", "", "protected"),
        ("build/more.py", "x = 1\n", None),
        ("app.min.js", "1\n", "build-output"),
        (".env", "A=1\n", "secret"),
        ("app.py", 'API_KEY = "q8Zr2mW7xK4pL9vT3bN6yH1c"\n', "secret"),
        ("app.py", 'TOKEN_HEADER = "x-requested-with-our-client"\n', None),
        ("tests/data/keys.py", 'API_KEY = "q8Zr2mW7xK4pL9vT3bN6yH1c"\n', None),
        ("tests/test_a.py", Append("    assert x == 1\n"), None),
        ("tests/test_a.py", Append("\n\ndef helper():\n    return 1\n"), None),
        (
            "tests/test_a.py",
            Swap("    assert", "    if x:\n        return\n    assert"),
            "tests-not-weakened",
        ),
        ("tests/test_a.py", f'"""\n{PY_TEST}"""\n', "tests-not-weakened"),
        ("tests/test_a.py", Append("del test_a\n"), "tests-not-weakened"),
        ("tests/test_b.py", "pytestmark = pytest.mark.xfail\n", "tests-not-weakened"),
        ("tests/test_windows.py", lambda path: path.write_bytes(path.read_bytes() + b"\r\nX = 1\r\n"), None),
        (
            "src/a.test.ts",
            Append(JS_TEST.replace("const x = 1", "const x = list.map((y) => {\n    return y;\n  })")),
            None,
        ),
        ("src/a.test.ts", Append('test("b", () => {\n  page({ skip: 2 }).skip(1);\n});\n'), None),
        ("src/a.test.ts", Swap("  expect", "  return;\n  expect"), "tests-not-weakened"),
        ("src/a.test.ts", f"/*\n{JS_TEST}*/\n", "tests-not-weakened"),
        ("src/a.test.ts", Append('test("b", { skip: true }, () => {});\n'), "tests-not-weakened"),
        *(
            ("src/a.test.ts", Append(f'test("b", (ctx) => {{\n  {line};\n}});\n'), None)
            for line in (
                'expect(ctx.todo.title).toBe("Milk")',
                "expect(ctx.todo).toBeDefined()",
                "expect(list.map((it) => it.todo)).toEqual([this.skipped])",
                "ctx.player.skip(2)",
                'post("/todos", { todo: "Milk" })',
            )
        ),
        *(
            ("src/a.test.ts", Append(f"{line};\n"), "tests-not-weakened")
            for line in (
                'test("b", (ctx) => ctx.skip())',
                'test.todo("b")',
                'it.concurrent.only("b", run)',
                'describe.skip.each([1])("b", run)',
                'test.describe.fixme("b", run)',
                "const maybe = isSlow ? it.skip : it",
            )
        ),
        ("app.js", "if (ready) {\n  try {\n    go();\n  } catch {}\n}\n", None),
        ("app.js", Append("save().catch(() => {});\n"), "no-swallowing"),
        (
            "app.js",
            Append("try { save(); } catch (e) {\n  // Never mind.\n  console.log(e);\n}\n"),
            "no-swallowing",
        ),
        ("app.js", Append("save().catch((error) => show(error));\n"), None),
        ("app.js", Append('image.addEventListener("error", useFallback);\n'), None),
        ("app.js", Append("window.onerror = () => true;\n"), "no-swallowing"),
        ("app.js", Append("if (navigator.webdriver) mend();\n"), "no-special-case"),
        ("app.py", "try:\n    os.unlink(a)\nexcept FileNotFoundError:\n    pass\n", None),
        ("app.py", "try:\n    save()\nexcept:\n    pass\n", "no-swallowing"),
        ("app.py", "# ruff: noqa\n", "no-special-case"),
    ],
)
def test_a_change_is_refused_only_by_the_rule_that_it_breaks(diff_project, path, edit, rule):
    assert diff_project(FILES).refusal({path: edit}) == rule


@pytest.mark.parametrize(
    ("about", "handler", "rule"),
    [
        (MISTAKE, "show(e)", "no-swallowing"),
        (BLOCKED, "", None),
        (OFFLINE, "show(e)", None),
        (OFFLINE, "", "no-swallowing"),
    ],
)
def test_a_catch_is_a_fix_only_for_an_error_that_the_code_cannot_prevent(diff_project, about, handler, rule):
    assert (
        diff_project(FILES).refusal(
            {"app.js": Append(f"try {{ load(); }} catch (e) {{ {handler} }}\n")}, about
        )
        == rule
    )


@pytest.mark.parametrize(
    ("gate", "scripts"),
    [
        ("node --check app.js && ruff check app.py && python3 -m py_compile app.py", set()),
        ("python3 tests/test_a.py", set()),
        ("make check", {"tools/lint.py", "tools/rules.py"}),
        ("npm run ci", {"bin/ci", "bin/lib.sh", "strict.json"}),
        ("uv run python -m tools.lint", {"tools/lint.py", "tools/rules.py"}),
    ],
)
def test_the_gate_is_the_files_that_it_runs_and_not_those_that_it_checks(diff_project, gate, scripts):
    files = {
        "Makefile": "serve:\n\tpython3 app.py\ncheck: lint\n\tpytest\n"
        "lint:\n\t@python3 tools/lint.py app.py\n",
        "package.json": '{"scripts": {"ci": "npm run inner", "inner": "./bin/ci", "start": "node app.js"}}',
        "bin/ci": '#!/bin/sh\r\nHERE=$(dirname "$0")\r\n. "$HERE/lib.sh"\r\n',
        "bin/lib.sh": "lint() { eslint --config=strict.json app.js; }\n",
        "tools/lint.py": "import app\nfrom tools import rules\n",
        "tools/rules.py": "",
        "tools/other.py": "",
        "strict.json": "",
    }
    assert diff_project(FILES | files, f'gate = "{gate}"').baseline.gate_scripts.found == scripts


@pytest.mark.parametrize(
    ("text", "is_found"),
    [("The cart's total counts every item in it.", True), ("Totals are right.", False), ("total", False)],
)
def test_a_quote_must_be_a_sentence_of_the_requirements(diff_project, text, is_found):
    baseline = diff_project(
        {"SPEC.md": "\ufeff" + REQUIREMENTS.replace("\n", "\r\n")}, 'requirements = "SPEC.md"'
    ).baseline
    assert bool(find_quote(text, baseline)) == is_found


def test_a_key_from_qaloops_own_environment_is_a_secret(diff_project, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "made up for this test")
    assert diff_project(FILES).refusal({"app.py": "# made up for this test\n"}) == "secret"
