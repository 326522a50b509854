"""The stand-in's prompt cache, so that usage shows whether a client's prefix really stays the same."""

from tests.support.messages_request import digest, tokens_in

LOOK_BACK = 20
"""How many blocks before a mark the API searches for a prefix that it holds."""


class PromptCache:
    def __init__(self):
        self._prefixes = set()

    def input_usage(self, request):
        blocks = request.blocks()
        marks = [end for end, block in enumerate(blocks, 1) if block.get("cache_control")]
        if request.body.get("cache_control"):
            marks.append(len(blocks))
        ends = sorted(
            {end for mark in marks for end in range(max(1, mark - LOOK_BACK), mark + 1)}, reverse=True
        )
        read = next((end for end in ends if digest(blocks[:end]) in self._prefixes), 0)
        written = max(marks, default=0)
        self._prefixes.update(digest(blocks[:mark]) for mark in marks)
        return {
            "cache_read_input_tokens": sum(map(tokens_in, blocks[:read])),
            "cache_creation_input_tokens": sum(map(tokens_in, blocks[read:written])),
            "input_tokens": sum(map(tokens_in, blocks[written:])),
        }
