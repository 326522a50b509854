from pathlib import Path

from tests.support.command_line import qaloop
from tests.support.messages_api import MessagesApi
from tests.support.messages_replies import call, say
from tests.support.projects import NO_SEQUENCES, STATIC, make_project, only_walkers, use_model
from tests.support.site import HEAD
from tests.support.virtualenvs import make_virtualenv

TOOLS = f"""{HEAD}<h1>Shop</h1><script>
const inputSchema = {{ type: "object", properties: {{ city: {{ type: "string" }} }}, required: ["city"] }};
const declare = (name, execute, readOnlyHint) => document.modelContext.registerTool(
    {{ name, description: name, inputSchema, execute, annotations: {{ readOnlyHint }} }});
declare("move", () => "Moved", false);
declare("weather", ({{ city }}) => {{
    if (typeof city !== "string") throw Error("city must be a text");
    return city === "Zürich" ? null.sky : "Sunny";
}}, true);
</script>"""
ADMIN = Path(__file__).with_name("admin.py")


def test_a_broken_contract_is_one_ticket_with_a_flow_whoever_finds_it(tmp_path):
    root = make_project(tmp_path, {"index.html": TOOLS}, STATIC + NO_SEQUENCES + only_walkers("contract"))
    assert 'The tool "move" accepts no city' in qaloop(root, "run", "10m", "--only", "survey").out
    ran = qaloop(root, "contracts")
    assert ran.exit_code == 1, ran
    assert "FAILED move, no city (invalid): accepted: Moved" in ran.out
    assert '6 cases of 2 tools: 2 failed.\n#1 The tool "move" accepts no city' in ran.out
    assert qaloop(root, "replay", 1).exit_code == 1
    [ticket] = qaloop(root, "tickets", "--json").json
    assert (ticket["walker"], ticket["confidence"]) == ("contract", "proved")


def test_attached_it_leaves_writing_tools_alone_and_a_model_adds_cases(tmp_path, site):
    site.pages["/"] = TOOLS
    (tmp_path / "qaloop.toml").write_text(f'[app]\nurl = "{site.url}"')
    with MessagesApi([call("give_cases", cases=[{"city": "Zürich"}, {"city": ["Oslo"]}])]) as api:
        use_model(tmp_path, api)
        ran = qaloop(tmp_path, "contracts", "--json", ANTHROPIC_API_KEY=api.key)
    assert 'Not tested in full: the tool "move", because it may write' in ran.err
    keys = ("tool", "input", "expected", "actual", "passed")
    cases = [tuple(each[key] for key in keys) for each in ran.json]
    assert ("weather", {"city": "Zürich"}, "accepted", "crashed", False) in cases
    assert ("weather", {"city": ["Oslo"]}, "refused", "refused", True) in cases
    assert (ran.exit_code, len(cases)) == (1, 5)


def test_a_malformed_reply_leaves_the_rule_made_cases(tmp_path, site):
    site.pages["/"] = TOOLS
    (tmp_path / "qaloop.toml").write_text(f'[app]\nurl = "{site.url}"')
    with MessagesApi([call("give_cases", cases="Oslo"), *[say("Here: [{")] * 4]) as api:
        use_model(tmp_path, api)
        ran = qaloop(tmp_path, "contracts", "--json", ANTHROPIC_API_KEY=api.key)
    assert (ran.exit_code, len(ran.json)) == (0, 3), ran
    assert 'The model gave no usable cases for the tool "weather"' in ran.err


def test_django_admin_holds_the_limits_of_its_forms(tmp_path):
    make_virtualenv(tmp_path / "venv", "django")
    config = f"""[app]
seed = "{tmp_path}/venv/bin/python admin.py migrate"
start = "{tmp_path}/venv/bin/python admin.py runserver --noreload {{port}}"
url = "http://127.0.0.1:{{port}}/auth/group/add/"
env = {{ DATABASE = "{{data}}/db.sqlite3" }}"""
    ran = qaloop(
        make_project(tmp_path / "site", {"admin.py": ADMIN.read_text()}, config), "contracts", "--json"
    )
    assert ran.exit_code == 0, ran
    outcomes = {each["case"]: each["actual"] for each in ran.json}
    assert outcomes["plausible values"] == outcomes["name as long as allowed"] == "accepted"
    assert outcomes["no name"] == outcomes["name too long"] == "refused"
