"""Reads a native event with a long list of messages, and leaves those unparsed until one is read.

They are most of the record, and most checks never ask for them.
"""

import re
from contextlib import suppress
from typing import Any, TypedDict

import msgspec

from evalstream.evaluators.observation import Observation
from evalstream.evaluators.text.jsontext import MAX_DEPTH, Json, too_deep
from evalstream.worker.formats import native
from evalstream.worker.formats.record import Decoded, Record, Unreadable, parse_json

SHORTEST_BYTES = 12_000

_OPENS_HISTORY = re.compile(rb'"input": ?\[')
_FIELDS = dict.fromkeys(native.READ_KEYS, Any) | {"input": list[msgspec.Raw]}
_Outline = TypedDict("_Outline", _FIELDS, total=False)  # type: ignore[misc]
_decode = msgspec.json.Decoder(_Outline).decode
_AROUND_A_MESSAGE = 2  # the event and the list


class _Unparsed(Observation):
    __slots__ = ("ending", "value")
    value: bytes
    ending: tuple[int, list[Any]]

    def __getattr__(self, name: str) -> Any:  # Python calls it only for a slot that is empty
        if name != "input":
            raise AttributeError(name)
        self.input = None
        with suppress(Unreadable):  # for a number with thousands of digits
            self.input = parse_json(self.value)["input"]
        return self.input

    def exchange(self) -> tuple[object, object]:
        return self.output, self.ending


def read(value: bytes, record: Record) -> Decoded | None:
    """None for any other record, and for one with a fault, which parsing it whole will name."""
    if not _OPENS_HISTORY.search(value):
        return None
    try:
        event: Json = dict(_decode(value))
        if not (messages := event.pop("input", None)) or not _is_sound(value, event, messages):
            return None
        ending = len(messages), [parse_json(bytes(messages[-1]))]
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, Unreadable):
        return None
    seen = native.read_event(event, record, _Unparsed)
    assert isinstance(seen, _Unparsed)
    del seen.input
    seen.value, seen.ending = value, ending
    return Decoded("evalstream", [seen])


def _is_sound(value: bytes, event: Json, messages: list[msgspec.Raw]) -> bool:
    """Raises UnicodeDecodeError or Unreadable."""
    if not value.isascii():
        value.decode()  # skipping a string does not check it
    is_event = "type" not in event and native.FORMAT.recognises(event, {})
    if not is_event or type(event["output"]) is list or too_deep(event):
        return False
    suspects = filter(_has_many_brackets, map(bytes, messages)) if _has_many_brackets(value) else ()
    return not any(too_deep(parse_json(each), _AROUND_A_MESSAGE) for each in suspects)


def _has_many_brackets(text: bytes) -> bool:
    rest = text.replace(b"{", b"", MAX_DEPTH).replace(b"[", b"", MAX_DEPTH)  # `count` is slower
    return len(text) - len(rest) > MAX_DEPTH - _AROUND_A_MESSAGE
