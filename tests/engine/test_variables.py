"""Flows of version 2, in their files and in a real browser."""

import json

import jsonschema
import pytest

from qaloop.core.errors import UsageError
from qaloop.core.flow import Flow, load_flow
from qaloop.core.project import find_project
from qaloop.engine.flow_files import flow_schema, load_checked
from qaloop.engine.run import run_flow
from tests.proof.steps import click, enter, goto, status, visible
from tests.support.command_line import qaloop
from tests.support.lists import COMES_LAST, ITEMS, holds, list_page, read, write_flow
from tests.support.site import HEAD

NTH = {"do": "click", "target": {**ITEMS, "nth": "${size(before) - 1}"}}


async def verdict_of(stage, *steps, **head):
    flow = Flow.model_validate({"version": 2, "steps": steps, **head})
    return (await run_flow(stage, flow)).verdict


@pytest.mark.parametrize(
    ("step", "said"),
    [
        (
            holds("size(rowz) == 1"),
            "step 2, that: `size(rowz) == 1`: there is no variable rowz. There are: rows",
        ),
        (holds("rows[0].txt == ''"), "step 2, that: `rows[0].txt == ''`: a record has no txt"),
        (holds("len(rows) == 1"), "step 2, that: `len(rows) == 1`: there is no function len"),
        (enter("${1 +}"), "step 2, text: `1 +`: it is not CEL"),
        (enter("${rows"), "step 2, `${rows`: it has no closing }"),
        ({"do": "type", "text": "${1}"}, "step 2, target is required"),
        ({**enter("${1}"), "txt": 1}, "step 2, unknown key txt"),
        ({"assume": "count", "target": ITEMS}, "step 2: give either equals"),
        ({"assume": "visible"}, "step 2, target is required"),
        ({"read": "in", "target": ITEMS}, 'step 2, read: "in" is a word of CEL\'s own'),
    ],
)
def test_a_mistake_is_named_with_its_file_step_and_expression(step, said, tmp_path):
    path = write_flow(tmp_path / "a.json", read("rows", **ITEMS), step)
    with pytest.raises(UsageError) as raised:
        load_flow(path)
    assert str(raised.value).startswith(f"{path}: {said}")


@pytest.mark.parametrize("schema", [{"type": "text"}, {"type": "integer", "minimum": 2, "maximum": 1}])
def test_a_schema_that_gives_no_value_is_refused(schema, tmp_path):
    path = write_flow(tmp_path / "a.json", holds("n == n"), given={"n": schema})
    with pytest.raises(UsageError, match=r"a\.json: given\.n: "):
        load_checked(path, find_project(tmp_path, "http://127.0.0.1:1/"))


def test_version_1_keeps_its_meaning_also_when_its_steps_join_a_flow_of_version_2(tmp_path):
    old = load_flow(write_flow(tmp_path / "old.json", enter("${a} $${b}"), version=1))
    assert old.steps[0].text == "${a} $${b}"
    assert "given" not in old.model_dump_json() + old.to_json()
    with pytest.raises(UsageError, match='step 1: read, assume and holds need "version": 2'):
        load_flow(write_flow(tmp_path / "old.json", holds("true"), version=1))
    new = load_flow(write_flow(tmp_path / "new.json", read("before", **ITEMS), NTH, COMES_LAST["steps"][0]))
    both = Flow(name="Both", steps=(*old.steps, *new.steps))
    (tmp_path / "both.json").write_text(both.to_json())
    assert load_flow(tmp_path / "both.json").steps == both.steps
    assert Flow.model_validate_json(both.model_dump_json()).steps == both.steps
    assert str(new.steps[1]) == "Click listitem (nth ${size(before) - 1})"


def test_the_schema_for_editors_knows_version_2():
    schema = json.loads(flow_schema())
    jsonschema.validate({**COMES_LAST, "steps": [*COMES_LAST["steps"], NTH]}, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"steps": [{"assume": "visible"}]}, schema)


async def test_a_read_has_a_record_for_each_visible_match(attached_stage, site):
    site.pages["/"] = f"""{HEAD}<table><tr><th>Milk<td> 1,200.50\n €<td hidden>7<tr hidden><td>Tea</table>
      <label><input type=checkbox checked disabled> Paid</label><input aria-label=Note value=Hi>"""
    verdict = await verdict_of(
        attached_stage,
        click("Note", "textbox"),
        *(read(role, role=role) for role in ("row", "checkbox", "textbox", "dialog")),
        holds("row.map(r, r.cells) == [['Milk', '1,200.50 €']] && dialog == []"),
        holds("checkbox.map(b, [b.name, b.checked, b.disabled, b.focused]) == [['Paid', true, true, false]]"),
        holds("textbox[0].value == 'Hi' && textbox[0].focused && !textbox[0].selected"),
        {"expect": "count", "target": {"role": "cell", "nth": "${size(row) - 1}"}, "equals": "${2.0 - 1.0}"},
        {"do": "set", "target": {"role": "textbox"}, "value": "${number(row[0].cells[1]) * 2.0}"},
        {"expect": "value", "target": {"role": "textbox"}, "equals": "${2401}"},
    )
    assert (verdict.result, verdict.observed) == ("passed", "")


async def test_holds_waits_and_reads_again_only_what_came_after_the_last_action(attached_stage, site):
    site.pages["/"] = list_page(delay_ms=2100)  # Too long to be sat out as part of the click.
    head = {key: each for key, each in COMES_LAST.items() if key != "steps"}
    late = [*COMES_LAST["steps"][:-1], holds("after[0].text == title && before == []")]
    assert (await verdict_of(attached_stage, *late, **head)).result == "passed"


@pytest.mark.usefixtures("impatient")
async def test_a_false_assumption_and_an_error_are_no_verdict(attached_stage, site):
    site.pages["/"] = list_page()
    for step, reason in [
        ({"assume": "count", "target": ITEMS, "at_least": 1}, "assumption-false"),
        ({"assume": "holds", "that": "size(rows) > 0"}, "assumption-false"),
        (holds("rows[0].text == 'a'"), "bad-expression"),
        (enter("${rows[0].text}"), "bad-expression"),
        ({"do": "click", "target": {**ITEMS, "nth": "${size(rows) - 1}"}}, "step-impossible"),
    ]:
        verdict = await verdict_of(attached_stage, read("rows", **ITEMS), step, visible("Never"))
        assert (verdict.result, verdict.step, verdict.reason) == ("could-not-run", 2, reason)


async def test_a_download_can_be_read_and_uploaded_again(attached_stage, site):
    sent = 'name,note\r\nZoë,"a,b ${1}"\r\n'
    site.pages["/all.csv"] = lambda _: (200, sent, {"Content-Disposition": "attachment"})
    site.pages[
        "/"
    ] = f"""{HEAD}<a href=/all.csv>Export</a><p role=status></p><input type=file aria-label=Import
      onchange="files[0].text().then((text) => previousSibling.append(files[0].name, ' ', text.length))">"""
    verdict = await verdict_of(
        attached_stage,
        click("Export", "link"),
        {"read": "files", "download": "*.csv"},
        holds("files[0].rows == [['name', 'note'], ['Zoë', 'a,b ${1}']]"),
        {
            "do": "upload",
            "target": {"name": "Import"},
            "file": "${files[0].name}",
            "content": "${files[0].text}",
        },
        status(f"all.csv {len(sent)}"),
    )
    assert (verdict.result, verdict.observed) == ("passed", "")


async def test_a_download_that_is_no_text_is_uploaded_again_byte_for_byte(attached_stage, site):
    site.pages[
        "/"
    ] = f"""{HEAD}<a download=all.bin>Export</a><p role=status></p><input type=file aria-label=Import>
      <script>const sent = Uint8Array.from({{ length: 256 }}, (_, at) => 255 - at)
      document.querySelector("a").href = URL.createObjectURL(new Blob([sent]))
      document.querySelector("input").onchange = async ({{ target }}) => {{
        const got = new Uint8Array(await target.files[0].arrayBuffer())
        document.querySelector("p").textContent = `${{got.length}} ${{String(got) === String(sent)}}`
      }}</script>"""
    file = {"file": "${files[0].name}", "content": "${files[0].base64}", "encoding": "base64"}
    verdict = await verdict_of(
        attached_stage,
        click("Export", "link"),
        {"read": "files", "download": "*.bin"},
        {"do": "upload", "target": {"name": "Import"}, **file},
        status("256 true"),
    )
    assert (verdict.result, verdict.observed) == ("passed", "")


def test_replay_runs_a_rule_with_plain_values_and_shows_them_when_it_fails(tmp_path, site):
    path = write_flow(
        tmp_path / "a.json",
        **{**COMES_LAST, "steps": [goto(), enter("x"), click("Add"), *COMES_LAST["steps"]]},
    )
    site.pages["/"] = list_page()
    assert qaloop(tmp_path, "replay", path, "--url", site.url, "--json").json[0]["result"] == "passed"
    site.pages["/"] = list_page("true")
    [told] = qaloop(tmp_path, "replay", path, "--url", site.url, "--json").json
    assert (told["result"], told["step"]) == ("failed", 9) and ', "x"], but before' in told["observed"]
