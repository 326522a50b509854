"""The reader's process."""

import asyncio
import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from qaloop.core.errors import AppError
from qaloop.core.text import one_line
from qaloop.drivers.extras import require_extra
from qaloop.process.programs import PipedProcess, start_piped
from qaloop.sandbox.environment import without_keys

READER = Path(__file__).with_name("reader.py")
ANSWER_SECONDS = 30


class Line:
    def __init__(self, variables: Mapping[str, str]) -> None:
        require_extra("xa11y")
        self.variables = variables
        self._process: PipedProcess | None = None

    async def ask(self, *request: object) -> Any:
        process = self._process = self._process or await start_piped(
            [sys.executable, "-P", str(READER)],
            environment={**without_keys(), **self.variables},
            errors="dropped",
        )
        try:
            process.stdin.write(json.dumps(request).encode() + b"\n")
            told = json.loads(await asyncio.wait_for(process.stdout.readline(), ANSWER_SECONDS))
        except BaseException as error:
            await self.close()  # Or a late answer would be taken for the next one's.
            if isinstance(error, OSError | ValueError):
                raise AppError("The app's accessibility tree does not answer.") from error
            raise
        if "error" in told:
            raise AppError(f"The app's accessibility tree failed: {one_line(told['error'])}")
        return told["answer"]

    async def close(self) -> None:
        if process := self._process:
            self._process = None
            await process.close()
