"""A request to the stand-in Messages API, as a script or a test wants to read it."""

import hashlib
import json
from dataclasses import dataclass

THINKING = ("thinking", "redacted_thinking")
TOKENS_PER_IMAGE = 1500


def blocks_of(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content or ())


def text_of(content):
    return "\n".join(block["text"] for block in blocks_of(content) if block["type"] == "text")


def tokens_in(block):
    if block.get("type") == "image":
        return TOKENS_PER_IMAGE
    if block.get("type") == "tool_result":
        return sum(map(tokens_in, blocks_of(block.get("content"))))
    return len(json.dumps(_unmarked(block))) // 4


def digest(blocks):
    """Moving a cache mark changes neither a cached prefix nor a signature."""
    return hashlib.sha256(json.dumps(list(map(_unmarked, blocks))).encode()).hexdigest()


def _unmarked(block):
    return {key: value for key, value in block.items() if key != "cache_control"}


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict
    """With names in lower case."""
    body: dict

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def system(self):
        return text_of(self.body.get("system"))

    @property
    def tool_names(self):
        return [tool.get("name") for tool in self.body.get("tools", ())]

    @property
    def first_prompt(self):
        return text_of(self.messages[0]["content"])

    @property
    def last_prompt(self):
        """The latest user message's text, tool results aside."""
        return text_of([message for message in self.messages if message["role"] == "user"][-1]["content"])

    @property
    def last_results(self):
        """The latest `tool_result` blocks."""
        for message in reversed(self.messages):
            if results := [b for b in blocks_of(message["content"]) if b["type"] == "tool_result"]:
                return results
        return []

    @property
    def last_answer(self):
        return "\n".join(text_of(result.get("content")) for result in self.last_results)

    @property
    def turn(self):
        """How many assistant turns the request holds."""
        return sum(message["role"] == "assistant" for message in self.messages)

    @property
    def images(self):
        inner = [b for outer in self.blocks() for b in blocks_of(outer.get("content")) if isinstance(b, dict)]
        return [block for block in self.blocks() + inner if block.get("type") == "image"]

    @property
    def tokens(self):
        return sum(map(tokens_in, self.blocks()))

    def blocks(self, before=None):
        """Tools, system and messages, in the order in which the API reads and caches them."""
        said = [block for message in self.messages[:before] for block in blocks_of(message["content"])]
        return [*self.body.get("tools", ()), *blocks_of(self.body.get("system")), *said]

    def signature(self, before=None):
        """Thinking is bound to everything that came before its message."""
        return digest(block for block in self.blocks(before) if block.get("type") not in THINKING)
