import subprocess

import pytest

from qaloop.core.expressions import evaluation
from qaloop.core.expressions.evaluation import ExpressionError, evaluate, is_true
from qaloop.core.expressions.placeholders import filled
from qaloop.core.expressions.tokens import with_values
from qaloop.core.expressions.wording import why_false


def records(*texts):
    return [{"text": text, "name": "", "checked": False} for text in texts]


SHOP = {"total": records("Total: 41.50 €"), "rows": records("12.00", "27.00"), "title": "é"}


@pytest.mark.parametrize(
    ("locale", "text", "number"),
    [
        ("en-US", "1,234.50 €", 1234.5),
        ("de-DE", "1.234,50 €", 1234.5),
        ("fr-FR", "1 234,50 €", 1234.5),
        ("de-CH", "CHF 1'234.50", 1234.5),
        ("en-IN", "₹12,34,567", 1234567),
        ("en-US", "-$5.00", -5),
        ("en-US", "$-5.00", -5),
        ("en-US", "\u22125", -5),
        ("en-US", "Milk - $5", 5),
        ("en-US", "order-12", 12),
        ("en-US", "3 items left.", 3),
    ],
)
def test_a_number_is_read_as_the_locale_writes_it(locale, text, number):
    value = evaluate("number(text)", {"text": text}, locale)
    assert (value, type(value)) == (number, float)


@pytest.mark.parametrize(
    "source",
    [
        "sum([]) + sum([1, 2]) == 3.0",
        "near(1.01, 1, 0.01) && !near(1.02, 1, 0.01)",
        "clean(' a \\n b ') == 'a b'",
        r"extract('No. 12 of 30', r'of (\d+)') == '30' && extract('ab', 'b') == 'b'",
        "ordered([1, 1, 2.5]) && !ordered(['b', 'a'])",
        "distinct(rows) && !distinct([[1], [1]])",
        "size(title) == 1 && title.size() == 1",
        "rows.map(r, r.text != '12.00', r.text) == ['27.00'] && rows.exists_one(r, r.text in ['12.00'])",
        "rows.all(r, has(r.text) && (r.checked ? false : true)) // a remark with a ( in it",
    ],
)
def test_the_functions_do_what_the_manual_says(source):
    assert is_true(source, SHOP, "en-US")


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("number('1.234,50') > 0.0", 'number(): "1.234,50" holds 2 numbers as en-US writes them'),
        ("number(title) > 0.0", "holds no number"),
        ("sum(rows.map(r, r.text)) > 0.0", "Read each with number()"),
        ("rows[5].text == ''", "the list has no item 5"),
        ("extract(title, 'x') == ''", "/x/ is not found"),
        ("size(rows)", "neither true nor false"),
        ("size(rows) ==", "it is not CEL at character 14"),
        ("__import__('os') == 1", "there is no function __import__"),
        ("_may_go_on()", "there is no function"),
        ("true" + " && true" * 1000, "longer than the limit"),
        ("['ab']" + ".map(a, a + a)" * 60 + " == [] || true", "makes more than the limit"),
        ("[[1]]" + ".map(a, [a, a])" * 25 + " == []", "limit"),
        ("[1,2,3,4,5,6,7,8,9].all(a, " * 12 + "true" + ")" * 12 + " || true", "takes longer than the limit"),
        ("extract('" + "a" * 60 + "!', '^(a|aa)+$') == ''", "cannot be used"),
    ],
)
def test_a_mistake_or_an_excess_is_an_error_and_never_an_answer(source, said, monkeypatch, capfd):
    monkeypatch.setattr(evaluation, "SECONDS", 0.3 if "all(a" in source else 60)
    with pytest.raises(ExpressionError) as raised:
        is_true(source, SHOP, "en-US")
    assert said in str(raised.value) and capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("source", "said"),
    [
        (
            "near(number(total[0].text), sum(rows.map(r, number(r.text))), 0.005)",
            "the total is 41.50, but the rows add up to 39.00",
        ),
        ("title != '' && size(rows) >= 3", "rows has 2 items, less than 3"),
        ("rows.map(r, r.text) == [title]", 'rows.map(r, r.text) is ["12.00", "27.00"], but [title] is ["é"]'),
        ("rows.all(r, number(r.text) < 20.0)", 'it is false for ["27.00"]'),
        ("title == '' ? true : ordered([2, 1])", "[2, 1] is out of order"),
        ("rows.exists(r, r.checked)", 'rows is ["12.00", "27.00"]'),
    ],
)
def test_a_failure_shows_the_values(source, said):
    assert not is_true(source, SHOP, "en-US")
    assert why_false(source, SHOP, "en-US") == said


def test_a_value_takes_the_place_of_its_variable_and_of_nothing_else():
    source = "rows.map(text, text.text) + [text, 'text'] == [1-n]"
    assert (
        with_values(source, {"text": 'a"', "n": -1})
        == 'rows.map(text, text.text) + ["a\\"", \'text\'] == [1-(-1)]'
    )


def test_a_value_stays_text_whatever_it_holds(tmp_path):
    said = {"said": "${1 / 0} '\" $(touch ran) `touch ran`; touch ran"}
    assert filled({"text": "$${a} ${said} ${1.5 * 2.0} ${{'}': 1}['}']}"}, said, "") == {
        "text": f"${{a}} {said['said']} 3 1"
    }
    command = filled({"run": """printf '%s\\n' ${said} "${said}" '${said}'"""}, said, "")["run"]
    printed = subprocess.check_output(command, shell=True, text=True, cwd=tmp_path)
    assert printed.splitlines() == [said["said"]] * 3 and not list(tmp_path.iterdir())
