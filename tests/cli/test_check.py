from tests.support.command_line import qaloop
from tests.support.fixing import FEW_WALKERS
from tests.support.projects import FAULTY_PAGE, write_files


def test_a_baseline_fails_only_on_new_findings(site, tmp_path):
    write_files(tmp_path, {"qaloop.toml": f'{FEW_WALKERS}[app]\nurl = "{site.url}"\n'})
    holding = ("check", "--baseline", "qa/baseline.json")
    site.pages["/"] = FAULTY_PAGE
    ran = qaloop(tmp_path, *holding, "--update-baseline")
    assert (ran.exit_code, ran.out) == (0, "0 findings on 1 page, and 1 that the baseline knows.\n")

    site.pages["/"] = FAULTY_PAGE + '<p style="color: #ccc">Free returns</p>'
    ran = qaloop(tmp_path, *holding, "--json")
    assert (ran.exit_code, [each["walker"] for each in ran.json]) == (1, ["contrast"])
