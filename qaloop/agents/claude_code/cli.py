"""The CLI's version, login and command line. Of the user's settings it gets only their login."""

import json
import os
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import BaseModel, Field, ValidationError

from qaloop.agents.agent_process import find_program
from qaloop.agents.protocol import Brief
from qaloop.core.config import ModelConfig
from qaloop.core.errors import UsageError
from qaloop.core.text import one_line
from qaloop.process.programs import ProgramOutput, run_program

SERVER = "qa"
DEFAULT_MODEL = "sonnet"
MIN_VERSION = (2, 1, 248)
"""An older one ignores `client_composed`, and sends the model any file that a page's text names."""
QUERY_SECONDS = 60
NOT_THE_SUBSCRIPTION = (
    "Claude Code would bill {payer}, not a subscription. Log in with `claude auth login`, "
    "or put allow_api_key = true under [model] in qaloop.toml."
)

_NO_SETTINGS = ("--setting-sources", "")  # They may hold a key, and hooks that run commands.
_OTHER_PAYERS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS", "CLAUDE_CODE_USE_")
_OF_AN_OUTER_SESSION = ("CLAUDECODE", "CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SSE_PORT")
_SETTINGS = {
    "MCP_TOOL_TIMEOUT": str(24 * 3600 * 1000),  # A gate may take an hour.
    "MCP_TIMEOUT": "120000",
    "MAX_MCP_OUTPUT_TOKENS": "100000",
    "ENABLE_TOOL_SEARCH": "false",
    "DISABLE_AUTOUPDATER": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
}


class _Login(BaseModel):
    is_logged_in: bool = Field(alias="loggedIn")
    provider: str = Field(default="firstParty", alias="apiProvider")
    key_source: str | None = Field(default=None, alias="apiKeySource")


class ClaudeCli:
    def __init__(self, config: ModelConfig) -> None:
        name, *arguments = config.command or ("claude",)
        advice = 'Install Claude Code, or put its path in command = ["…"] under [model] in qaloop.toml.'
        self._start = [find_program(name, advice), *arguments]
        self._model = config.name or DEFAULT_MODEL
        dropped = _OF_AN_OUTER_SESSION + (() if config.allow_api_key else _OTHER_PAYERS)
        kept = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
        server = {"ANTHROPIC_BASE_URL": config.base_url} if config.base_url else {}
        self.environment = kept | _SETTINGS | server

    def other_payer(self) -> str | None:
        """Who would be billed, if not a subscription. Asking calls no model."""
        login = self._login()
        if not login.is_logged_in:
            unused = "ANTHROPIC_API_KEY" in os.environ.keys() - self.environment.keys()
            raise UsageError(
                "Claude Code is not logged in. Run `claude auth login`."
                + unused * " ANTHROPIC_API_KEY is not used unless allow_api_key = true is under [model]."
            )
        if login.provider != "firstParty":
            return f"an account at {login.provider}"
        if "ANTHROPIC_AUTH_TOKEN" in self.environment:
            return "ANTHROPIC_AUTH_TOKEN"
        return login.key_source and f"an API key ({login.key_source})"

    def require_recent(self) -> None:
        printed = self._query("--version").stdout
        found = re.search(r"(\d+)\.(\d+)\.(\d+)", printed)
        if not found or tuple(map(int, found.groups())) < MIN_VERSION:
            raise UsageError(
                f"qaloop needs Claude Code {'.'.join(map(str, MIN_VERSION))} or newer, "
                f'and {self._start[0]} is "{one_line(printed)}". Run `claude update`.'
            )

    def _login(self) -> _Login:
        result = self._query(*_NO_SETTINGS, "auth", "status")
        try:
            return _Login.model_validate_json(result.stdout)
        except ValidationError as error:
            printed = one_line(result.stderr or result.stdout)
            raise UsageError(f"`{self._start[0]} auth status` failed. {printed}") from error

    def _query(self, *arguments: str) -> ProgramOutput:
        with TemporaryDirectory() as empty:
            try:
                return run_program(
                    [*self._start, *arguments],
                    folder=Path(empty),
                    environment=self.environment,
                    seconds=QUERY_SECONDS,
                )
            except OSError as error:
                raise UsageError(f"{self._start[0]} did not answer. {one_line(str(error))}") from error

    def command(self, brief: Brief, address: str, folder: Path) -> list[str]:
        """The address and the prompt go in files in `folder`, since any user can read a command line."""
        servers, system = folder / "mcp.json", folder / "system.txt"
        servers.write_text(json.dumps({"mcpServers": {SERVER: {"type": "http", "url": address}}}))
        system.write_text(brief.system, encoding="utf-8")
        return [
            *self._start,
            *("--print", "--input-format", "stream-json", "--output-format", "stream-json"),
            *("--verbose", "--include-partial-messages"),
            *("--mcp-config", str(servers), "--strict-mcp-config"),
            *("--tools", "", "--allowedTools", f"mcp__{SERVER}", "--permission-mode", "dontAsk"),
            *(*_NO_SETTINGS, "--disable-slash-commands", "--no-session-persistence"),
            *("--system-prompt-file", str(system), "--model", self._model),
        ]
