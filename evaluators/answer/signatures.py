"""Tells a provider's or framework's envelope from what a model was asked to write."""

import re
from collections import defaultdict
from typing import Any

from evalstream.evaluators.answer.blocks import is_bare_call, is_block, names
from evalstream.evaluators.answer.messages import role_of
from evalstream.evaluators.text.jsontext import Json

# Keys that providers and frameworks write, and a model has no reason to.
_SIGNATURES = names(
    "object choices candidates promptFeedback prompt_feedback generations generation_id done "
    "finish_reason finishReason stop_reason stopReason generation_token_count content_block "
    "response lc response_metadata additional_kwargs intermediate_steps chat_history "
    "modelVersion model_version usage_metadata call_id toolCallId signature annotations citations "
    "_role thoughtSignature thought_signature invocation_id invocationId inputTextTokenCount"
)

# What gives an envelope away, by how much. Keys are compared in lower case, without underscores.
_PLAINLY = 3
_WEIGHTS = {
    **dict.fromkeys(names("additionalkwargs responsemetadata usagemetadata llmoutput"), 3),
    **dict.fromkeys(names("systemfingerprint safetyratings partkind modelsusage lckwargs"), 3),
    **dict.fromkeys(names("safetyattributes cumulativelogprob prompttokenids tokenspredicted"), 3),
    **dict.fromkeys(names("finishreason stopreason donereason completionreason"), 2),
    **dict.fromkeys(names("toolcallid tooluseid rawresponses textoutput"), 2),
    **dict.fromkeys(names("model modelid modelname modelversion usage tokenusage"), 1),
    **dict.fromkeys(names("choices candidates generations completions"), 1),
}
_COUNTS_TOKENS = re.compile(r"(?:prompt|completion|input|output|total|generated)_?token", re.I)
_PROVIDERS_ID = re.compile(r"(?:chatcmpl|cmpl|lc_run)-|(?:resp|msg|toolu)_\w{16}")
_PROVIDERS_TYPE = re.compile(r"\w+\.(?:[\w.]+\.)?(?:completion|chunk|response|delta)$|\w+_delta$")
_DEEPEST = 6
_MOST_OBJECTS = 100
_KEY_IN_TEXT = re.compile(r"""["'](\w++)["']: ?(?:["']([\w.-]++))?|\b(\w++)=(?:'([\w.-]++))?""")
_OPENS_OBJECT = re.compile(r"""\s*+(?:b?['"])?\[?\s*+(?:\{\s*+["']|\w++[({\[](?:\s|\\n)*+\w++=)""")
_HEAD = 4000
_CHUNK_KEYS = names("delta chunk token event stop done finished is_final isFinal")
_MESSAGE_IDS = names("message_id messageId response_id responseId completion_id")
_SPACE_AT_EDGE = re.compile(r" \S.*|.*\S ", re.S)


def is_signed(value: Json | list[Any]) -> bool:
    """Whether what looks like an envelope is surely a response or the assistant's message."""
    if isinstance(value, list):
        return all(role_of(item) == "assistant" for item in value) or any(map(_is_marked, value))
    if role_of(value) == "assistant" or _is_marked(value) or value.get("tool_calls"):
        return True
    for key in ("messages", "steps"):
        if isinstance(items := value.get(key), list):
            return "modelId" in value or any(map(_is_marked, items))
    inner = (value.get(key) for key in ("message", "output", "data"))
    return any(is_signed(item) for item in inner if item and isinstance(item, dict | list))


def _is_marked(item: Any) -> bool:
    if not isinstance(item, dict):
        return False
    if not _SIGNATURES.isdisjoint(item):
        return True
    # Some models are asked to write their calls as a name and arguments.
    return ("id" in item and is_block(item)) or (len(item) != 2 and is_bare_call(item))


def is_plainly_envelope(value: Any) -> bool:
    """Whether it has a model call's bookkeeping. Common words prove nothing: cars have models."""
    marks: dict[str, int] = {}
    level = [value]
    for _ in range(_DEEPEST):
        children: list[Any] = []
        for holder in level[:_MOST_OBJECTS]:
            if isinstance(holder, dict):
                for key, item in holder.items():
                    _weigh(marks, key, item)
            items = holder.values() if isinstance(holder, dict) else holder
            children += (item for item in items if isinstance(item, dict | list))
        if not (level := children):
            break
    return _are_enough(marks)


def are_pieces(texts: list[Any], spaces: int = 2) -> bool:
    """Whether they were cut from one text. Unlike a list's items, some keep a space at an end."""
    return all(isinstance(text, str) for text in texts) and (
        sum(bool(_SPACE_AT_EDGE.fullmatch(text)) for text in texts) >= spaces
    )


def are_alike(items: list[Any]) -> bool:
    """Whether all have the keys of the first, which is a flat object, and values of its types."""
    keys, types = list(items[0]), list(map(type, items[0].values()))
    return {dict, list}.isdisjoint(types) and all(
        type(item) is dict and list(item) == keys and list(map(type, item.values())) == types
        for item in items
    )


def is_stream(items: list[Any]) -> bool:
    """Whether objects are a stream's chunks, and not a timeline or styled runs of text."""
    if not all(isinstance(item, dict) and not _CHUNK_KEYS.isdisjoint(item) for item in items):
        return False
    return any(
        (key in _MESSAGE_IDS and len(set(run)) == 1) or are_pieces(run, spaces=1)
        for key, run in runs_by_key(items).items()
    )


def runs_by_key(value: Any) -> dict[str, list[str]]:
    """The strings under each key that is repeated. In a stream, one such run is the text."""
    runs: dict[str, list[str]] = defaultdict(list)
    pending = [("", value)]
    while pending:
        key, item = pending.pop()
        if isinstance(item, dict):
            pending.extend(reversed(item.items()))
        elif isinstance(item, list):
            pending.extend((key, child) for child in reversed(item))
        elif isinstance(item, str):
            runs[key].append(item)
    return {key: run for key, run in runs.items() if len(run) > 1}


def is_broken_envelope(text: str) -> bool:
    """Whether a text that cannot be parsed began as an envelope, as one that was cut short."""
    marks: dict[str, int] = {}
    if _OPENS_OBJECT.match(text):
        for key, value, name, argument in _KEY_IN_TEXT.findall(text, 0, _HEAD):
            _weigh(marks, key or name, value or argument or "?")
            if (key or name) == "role" and (value or argument) in ("assistant", "model"):
                marks["role"] = 2
    return _are_enough(marks)


def _are_enough(marks: dict[str, int]) -> bool:
    return sum(marks.values()) >= _PLAINLY and max(marks.values()) > 1


def _weigh(marks: dict[str, int], key: str, value: Any) -> None:
    plain = key.replace("_", "").lower()
    if weight := _WEIGHTS.get(plain):
        # However many ways it names a model, that is one mark.
        marks["model" if plain.startswith("model") and weight == 1 else plain] = weight
    elif "token" in plain:
        if isinstance(value, int) and _COUNTS_TOKENS.search(key):
            marks["tokens"] = 2
    elif isinstance(value, str):
        if plain == "id" and _PROVIDERS_ID.match(value):
            marks["id"] = 2
        elif plain in ("object", "type", "event") and _PROVIDERS_TYPE.match(value[:80]):
            marks["type"] = 3 if value.endswith("delta") else 2
    elif plain == "lc" and value == 1:
        marks["lc"] = 3
