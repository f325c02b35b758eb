"""What an answer's text holds besides the answer: reasoning, channels and placeholders."""

import re

from evalstream.evaluators.observation import Answer, ToolCall
from evalstream.evaluators.text.jsontext import strings, unwrap

_TAG_NAMES = ("think", "thinking", "thought", "reasoning", "scratchpad", "seed:think")
_CLOSING_TAGS = {
    **{f"<{name}>": f"</{name}>" for name in _TAG_NAMES},
    "[think]": "[/think]",
    "◁think▷": "◁/think▷",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|start_thinking|>": "<|end_thinking|>",
    "<|channel>thought": "<channel|>",
}
_OPENING_TAG = re.compile(rf"\s*+({'|'.join(map(re.escape, _CLOSING_TAGS))})", re.I | re.A)
_AROUND_THE_REST = re.compile(r"<\|(?:(?:begin|end)_of_solution|(?:START|END)_RESPONSE)\|>")
# Some chat templates put the opening tag in the prompt, so only this one reaches the answer.
LONE_CLOSING_TAG = "</think>"
_BEFORE_A_MENTION = tuple(" `'\"(")

# gpt-oss writes messages to channels. A server may drop the tokens between the words.
_OPENS_CHANNEL = re.compile(r"\s*+(?:<\|start\|>assistant|<\|channel\|>|analysis<\|message\|>)")
_CHANNEL = re.compile(
    r"(?P<header>.{0,200}?)<\|message\|>(?P<body>.*?)"
    r"(?:<\|(?:end|return|call)\|>|(?=<\|(?:start|channel)\|>)|\Z)",
    re.S,
)
_OPENS_BARE_CHANNEL = re.compile(r"\s*+(?:(?:assistant)?(?:analysis|commentary)|assistantfinal)")
_BARE_HEADER = re.compile(
    r"(?:\A(?:assistant)?|assistant)"
    r"((?:analysis|commentary)(?: to=[\w.-]++ ?(?:json|code)?)?|final)"
)
_CUT_OFF_ANALYSIS = re.compile(r"analysis(?:We|The|User|I|Need)[ :]")
_RECIPIENT = re.compile(r"\bto=(?:functions\.)?([\w.-]+)")

_HIDDEN = r"redacted|masked|hidden|omitted|elided|filtered|scrubbed|truncated|not.logged|not.shown"
_PLACEHOLDER = re.compile(
    rf"""
      (?: \[ | < | __ | \*\*\* ) (?: [a-z]+[ _] ){{0,2}} (?:{_HIDDEN})
      (?: \. | [ _-] (?:by|due|for) [ _-] [^\]>]* | [ _] (?:content|message|output|text) )?
      (?: \] | > | __ | \*\*\* )
    | redacted[-_]by[-_]\w+ | (?-i:REDACTED) | \*{{3,}}
    | <\.\.\.[ ][\w ]+[ ]\.\.\.>    # from a shortened `repr`
    """,
    re.I | re.X,
)
_LONGEST_PLACEHOLDER = 80
# What Python and JavaScript print for an object, such as a stream that had not been read yet.
_OBJECT_NAME = re.compile(
    r"<[\w.<> ]{1,200} at 0x[0-9a-fA-F]+>|<\w*Response ?[\[(][^\n<>]{1,200}>"
    r"|\[object \w+\](?:,?\[object \w+\])*+"
)

# How a text begins that `read_markers` changes, unless it has a lone closing tag.
MARKED_OPENING = r"[<\[◁]|__|\*\*\*|analysis|assistant|commentary|redacted|REDACTED"
_OPENS_MARKER = re.compile(rf"\s*+(?:{MARKED_OPENING})")


def read_markers(answer: Answer) -> Answer:
    """Moves reasoning out of the answer's text, and marks an answer that was redacted."""
    if (
        answer.text
        and answer.data is None
        and (_OPENS_MARKER.match(answer.text) or "<" in answer.text)
    ):
        if channels := _channels(answer.text):
            _read_channels(answer, channels)
        else:
            thought, rest = split_reasoning(answer.text)
            if thought is not None:
                answer.text = rest or None
                _add_reasoning(answer, thought)
    if answer.text and _is_all_placeholders(answer.text):
        answer.text, answer.data, answer.unread = None, None, "redacted"
    if answer.text and _OBJECT_NAME.fullmatch(answer.text):
        answer.text, answer.data, answer.unread = None, None, "not_logged"
    if answer.text and _was_cut_short(answer.text):
        answer.unread = "not_logged"
    for call in answer.tool_calls:
        if (values := list(strings(call.arguments))) and all(map(is_placeholder, values)):
            answer.unread = "redacted"
    return answer


def _was_cut_short(text: str) -> bool:
    """One rare character is found many times faster than a phrase."""
    by_litellm = "_" in text and "(litellm_truncated" in text
    return by_litellm or (">" in text and " more items ...>" in text)


def _is_all_placeholders(text: str) -> bool:
    """Each block of a message is redacted on its own, and becomes a line."""
    return bool(_OPENS_MARKER.match(text)) and all(map(is_placeholder, text.strip().split("\n")))


def is_placeholder(text: str) -> bool:
    return len(text) <= _LONGEST_PLACEHOLDER and bool(_PLACEHOLDER.fullmatch(text))


def split_reasoning(text: str) -> tuple[str | None, str]:
    """The leading blocks of reasoning, if any, and the rest. An unclosed block leaves no rest."""
    thoughts, at = [], 0
    while opening := _OPENING_TAG.match(text, at):
        closing_tag = re.compile(re.escape(_CLOSING_TAGS[opening[1].lower()]), re.I)
        closing = closing_tag.search(text, opening.end())
        end, at = closing.span() if closing else (len(text), len(text))
        thoughts.append(text[opening.end() : end])
    if thoughts:
        return "\n".join(thoughts), _AROUND_THE_REST.sub("", text[at:]).lstrip()
    # Looking for one character is many times faster, and most answers have no tag.
    if "<" in text:
        thought, closed, rest = text.partition(LONE_CLOSING_TAG)
        # An answer can also talk about the tags.
        if closed and "<think>" not in thought and not thought.endswith(_BEFORE_A_MENTION):
            return thought, rest.lstrip()
    return None, text


def _channels(text: str) -> list[tuple[str, str]]:
    """The header and body of each of gpt-oss's messages. Nothing for any other text."""
    if _OPENS_CHANNEL.match(text):
        found, at = [], 0
        while message := _CHANNEL.match(text, at):
            found.append((message["header"], message["body"]))
            at = message.end()
        return [*found, ("final", text[at:])] if found else []
    if _OPENS_BARE_CHANNEL.match(text):
        text = text.lstrip()
        _, *pieces = _BARE_HEADER.split(text)
        if len(pieces) > 2 or text.startswith("assistant") or _CUT_OFF_ANALYSIS.match(text):
            return list(zip(pieces[::2], pieces[1::2], strict=True))
    return []


def _read_channels(answer: Answer, channels: list[tuple[str, str]]) -> None:
    said: list[str] = []
    thoughts: list[str] = []
    for header, body in channels:
        if recipient := _RECIPIENT.search(header):
            answer.tool_calls += (ToolCall(recipient[1], unwrap(body)),)
        elif body.strip():
            (said if "final" in header else thoughts).append(body)
    answer.text = "\n".join(said) or None
    _add_reasoning(answer, "\n".join(thoughts))


def _add_reasoning(answer: Answer, thought: str) -> None:
    answer.reasoning = "\n".join(filter(None, [answer.reasoning, thought])) or None
