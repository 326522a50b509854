import json

from qaloop.core.conditions import PHONE
from tests.proof.steps import goto, visible
from tests.support.site import HEAD
from tests.support.staging import staged


async def test_the_login_runs_at_its_own_size_whatever_the_flow_starts_at(tmp_path, site):
    folded = "<style>@media (max-width: 600px) { nav { display: none } }</style>"
    site.pages["/"] = f"{HEAD}{folded}<nav>Logout</nav>"
    (tmp_path / "qaloop.toml").write_text(f'[app]\nurl = "{site.url}"\nlogin = "login.json"')
    (tmp_path / "login.json").write_text(json.dumps({"steps": [goto(), visible("Logout")]}))
    phone = PHONE.model_copy(update={"device": "phone"})
    async with staged(tmp_path) as stage:
        await stage.clean_start(phone)
        assert stage.driver.condition == phone
