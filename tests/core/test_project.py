import pytest

from qaloop.core.documents import MAX_BYTES
from qaloop.core.errors import UsageError
from qaloop.core.project import find_project, find_state

CONFIG = '[app]\nurl = "http://127.0.0.1:3000/café"\n\n[night]\nround = "10m"\n'


def load(folder, content):
    (folder / "qaloop.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return find_project(folder)


def test_a_config_saved_on_windows_reads_like_a_clean_one(tmp_path):
    assert load(tmp_path, "\ufeff" + CONFIG.replace("\n", "\r\n")) == load(tmp_path, CONFIG)


def test_the_project_is_found_from_a_folder_inside_it(tmp_path):
    project = load(tmp_path, CONFIG)
    (tmp_path / "src").mkdir()
    assert find_project(tmp_path / "src") == project


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CONFIG + 'stal = "1m"', "unknown key night.stal"),
        (CONFIG + "[modle]", "unknown key modle"),
        (CONFIG.replace("10m", "ten"), 'night.round: "ten" is not a duration'),
        (CONFIG.replace("http://", ""), "must begin with http"),
        ("", "app is required"),
        ("[app\n", "is malformed.*line 1"),
        (CONFIG.encode("utf-16"), "not UTF-8"),
        ("a = " + "[" * 5000, "nested too deeply"),
        ("a = " + "[" * 32 + "]" * 32, "The limit is 32 levels"),
        ("[" + "a." * 400_000 + "a]", "The limit is 32 levels"),
        (CONFIG + "k" * 900_000 + " = 1", "unknown key night.k{9,500}…$"),
        ("#" * (MAX_BYTES + 1), "larger than the limit"),
    ],
    ids=range(12),
)
def test_a_bad_config_is_refused_with_its_file_and_cause(tmp_path, content, cause):
    with pytest.raises(UsageError, match=f"qaloop.toml.*{cause}"):
        load(tmp_path, content)


def test_what_a_night_with_only_a_url_stored_is_found_again(tmp_path):
    with pytest.raises(UsageError, match="qaloop init"):
        find_state(tmp_path)
    stored = find_project(tmp_path, "http://127.0.0.1:3000/").make_state_folder()
    assert find_state(tmp_path).state_folder == stored
