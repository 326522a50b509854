"""A back end that makes the calls listed in the file $SCRIPT, and logs what it is offered beside it."""

import json
import os
from pathlib import Path

from qaloop.agents.protocol import Brief, Ending, by_deadline
from qaloop.core.config import ModelConfig
from qaloop.core.errors import ModelError
from qaloop.core.events import Emit, ModelReplied


class ScriptedBackend:
    def __init__(self, config: ModelConfig) -> None:
        assert config.backend == "scripted"
        self._script = Path(os.environ["SCRIPT"])

    async def work(self, brief: Brief, emit: Emit) -> Ending:
        assert brief.system and brief.prompt and brief.folder.is_dir() and brief.budget_usd > 0
        emit(ModelReplied(text="Here I go.", input_tokens=1, output_tokens=1, cost_usd=0))
        return await by_deadline(brief.deadline, self._call({tool.name: tool for tool in brief.tools}))

    async def _call(self, tools) -> Ending:
        self._log(tools={name: tool.schema for name, tool in tools.items()})
        if "verdict" in tools:
            await tools["verdict"].call({"verdict": "unclear", "reason": "Nothing says."})
            return Ending("finished")
        calls = json.loads(self._script.read_text())
        self._script.write_text("[]")
        for name, arguments in calls:
            answer = await tools[name].call(arguments)
            self._log(name=name, text=answer.text, is_error=answer.is_error)
            if answer.ends_round:
                return Ending("finished", answer.text)
        raise ModelError("The script is over.")

    def _log(self, **entry) -> None:
        with self._script.with_suffix(".log").open("a") as log:
            print(json.dumps(entry), file=log)
