"""Env files, as the app gets them: without model and cloud keys, and with `app.env` on top."""

import io
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from dotenv.parser import parse_stream
from dotenv.variables import parse_variables

from qaloop.core.documents import read_text
from qaloop.core.errors import UsageError

EXAMPLES = (".example", ".sample", ".template", ".dist")
_PROVIDERS = [
    "ANTHROPIC", "CLAUDE", "OPENAI", "OPEN_AI", "GEMINI", "MISTRAL", "COHERE", "GROQ", "XAI", "DEEPSEEK",
    "OPENROUTER", "PERPLEXITY", "TOGETHER", "FIREWORKS", "REPLICATE", "HF", "HUGGINGFACE", "HUGGINGFACEHUB",
    "HUGGING_FACE", "ELEVENLABS", "VOYAGE", "LLM", "AI", "LANGSMITH", "LANGCHAIN", "PINECONE", "AWS", "S3",
    "AZURE", "ARM", "GOOGLE", "GCP", "GCLOUD", "CLOUDFLARE", "CF", "R2", "DIGITALOCEAN", "HCLOUD", "LINODE",
    "HEROKU", "VERCEL", "NETLIFY", "FLY", "RAILWAY", "RENDER", "GITHUB", "GH", "GITLAB", "NPM", "PYPI",
    "DOCKER", "STRIPE", "TWILIO", "SENDGRID", "MAILGUN", "POSTMARK", "RESEND", "SLACK",
]  # fmt: skip
_KEY_WORDS = "KEYS?|KEY_ID|TOKEN|SECRET|PASSWORD|PAT|CREDENTIALS|CONNECTION_STRING"
_KEY_NAME = re.compile(rf"(^|_)({'|'.join(_PROVIDERS)})(_\w+)?_(API)?({_KEY_WORDS})(_\d+)?$", re.I)
_KEY_VALUE = re.compile(
    r"\b(sk-[\w-]{16,}|sk-(ant|proj)-|[sr]k_live_|(AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30}|gh[pousr]_\w{20}"
    r"|github_pat_|glpat-|xox[abp]-|(hf|gsk|r8)_\w{20}|AccountKey=)|\"service_account\""
)
_MEANT_FOR_PAGES = re.compile(r"PUBLISHABLE|SITE_?KEY|PUBLIC_KEY|MAPS", re.I)


@dataclass(frozen=True)
class EnvFile:
    variables: dict[str, str]
    withheld: list[str]
    text: str
    """The file without the withheld keys, for apps that read it themselves."""


def is_env_file(path: Path) -> bool:
    name = path.name.lower()
    return (
        not name.endswith(EXAMPLES) and (name.startswith(".env.") or name.endswith(".env")) and path.is_file()
    )


def is_key(name: str, value: str) -> bool:
    """Whether it is a model's or a cloud's key, by its name or shape. The app's own SECRET_KEY is not."""
    return bool(
        value and not _MEANT_FOR_PAGES.search(name) and (_KEY_NAME.search(name) or _KEY_VALUE.search(value))
    )


def read_env_file(path: Path, keys: Collection[str], overrides: Mapping[str, str]) -> EnvFile:
    """`${NAME}` is filled from the file itself and `overrides`, never from qaloop's own environment."""
    variables: dict[str, str] = {}
    withheld, lines = [], []
    for binding in parse_stream(io.StringIO(read_text(path))):
        name, line = binding.key, binding.original.string
        if binding.error:
            number = binding.original.line + line[: -len(line.lstrip()) or None].count("\n")
            raise UsageError(
                f"{path}, line {number}, is not of the form NAME=value. Mend or remove that line."
            )
        if name and binding.value is not None:
            value = binding.value
            if not line.partition("=")[2].lstrip().startswith("'"):
                value = "".join(atom.resolve({**variables, **overrides}) for atom in parse_variables(value))
            if name in overrides:
                value, line = overrides[name], f"\n{name}={_quoted(overrides[name])}\n"
            elif is_key(name, value) and name not in keys:
                withheld.append(name)
                continue
            variables[name] = value
        lines.append(line)
    return EnvFile(variables, withheld, "".join(lines))


def _quoted(value: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", value) + '"' if "'" in value else f"'{value}'"
