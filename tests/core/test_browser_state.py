import json

from qaloop.core import secrets
from qaloop.core.browser_state import load_browser_state


def test_a_token_inside_a_stored_value_is_masked_by_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(secrets, "_secrets", [])
    monkeypatch.setattr(secrets, "_masks", {})
    token = "made-up.token-" + "7" * 30
    stored = {"name": "user", "value": json.dumps({"access_token": token, "theme": "dark"})}
    state = {"cookies": [], "origins": [{"origin": "http://127.0.0.1", "localStorage": [stored]}]}
    (tmp_path / "state.json").write_text(json.dumps(state))

    load_browser_state(tmp_path / "state.json")

    assert secrets.without_secrets(f"dark /feed?t={token}").rstrip("•") == "dark /feed?t="
