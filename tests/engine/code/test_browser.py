"""Coverage of the scripts that run in the browser."""

from qaloop.core.code import file_of, line_of
from qaloop.core.steps import Click, Goto
from qaloop.core.targets import Target
from tests.support.projects import make_project
from tests.support.staging import begin, staged

PAGE = """<!doctype html><meta charset="utf-8"><title>Counter</title>
<button id="add">Add</button><button id="leave">Leave</button><button id="wait">Wait</button>
<script src="vendor/library.js"></script><script src="app.js"></script>
<script>
  window.greeting = "hello from the page itself";
</script>
"""
APP = """let count = "🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂" && 0;
add.onclick = () => {
  if (++count < 2) {
    library("few");
  } else {
    library("many");
  }
};
leave.onclick = () => {
  location = "other.html";
};
wait.onclick = async () => {
  await new Promise((resolve) => add.addEventListener("click", resolve));
  window.later = () => {
    library("never");
  };
};
"""
FILES = {
    "index.html": PAGE,
    "app.js": APP + "// Only a script of some length is cached.\n" * 50,
    "other.html": "<title>Other</title><p>Other",
    "vendor/library.js": "function library(text) { document.title = text; }",
}


async def lines_after(stage, button):
    await stage.perform(Click(target=Target(role="button", name=button)))
    return {line_of(piece) for piece in await stage.code.take() if file_of(piece) == "app.js"}


async def test_a_take_holds_the_own_code_that_ran_since_the_last(tmp_path):
    make_project(tmp_path, FILES)
    async with staged(tmp_path) as stage:
        await begin(stage)
        assert await stage.code.take() == frozenset()
        await stage.measure_code()
        await begin(stage)
        loaded = await stage.code.take()
        assert {file_of(piece) for piece in loaded} == {"app.js", "index.html"}
        assert "index.html:5.0" in loaded
        assert await lines_after(stage, "Add") == {3, 4}
        assert await lines_after(stage, "Add") == {3, 6}
        assert await stage.code.take() == frozenset()
        assert await lines_after(stage, "Wait") == {13}
        assert await lines_after(stage, "Add") == {3, 6, 14}
        assert await lines_after(stage, "Leave") == {10}
        for _ in range(4):  # By then the browser has cached the compiled script.
            await stage.perform(Goto(url="/"))
            assert await stage.code.take() == loaded
        await begin(stage)
        assert await stage.code.take() == loaded
        assert await lines_after(stage, "Add") == {3, 4}
        await stage.driver.close()
        await begin(stage)
        assert await stage.code.take() == loaded
