"""The short cuts for tables in JSON must change no answer."""

import json
import random
import re

from evalstream.evaluators.answer import chunks, extract, extract_answer
from evalstream.evaluators.observation import Answer

ROWS = [
    {"year": 2027, "units": 4},
    {"response": "a ", "done": False, "model": "m"},
    {"response": None, "done": True, "model": "m"},
    {"type": "start", "text": "a "},
    {"type": "text-delta", "text": "b "},
    {"data": {"year": 2027}},
    {"data": {"choices": [{"delta": {"content": "c "}}]}},
    [1, 2],
]


def test_rows_that_are_passed_over_were_no_stream(monkeypatch):
    pick = random.Random(1)
    lists = [pick.choices(pick.sample(ROWS, 2), k=pick.randint(2, 4)) for _ in range(500)]
    assembled = list(map(chunks.assemble, lists))
    assert any(assembled)
    monkeypatch.setattr(chunks, "_are_rows", lambda _: False)
    assert assembled == list(map(chunks.assemble, lists))


def test_arrays_of_numbers_read_as_they_would_if_parsed(monkeypatch):
    pick, pieces = random.Random(1), ["[", "]", "]", ", ", "-", "1", "2.5", "e", "\n"]
    texts = ["[" + "".join(pick.choices(pieces, k=pick.randrange(7))) for _ in range(2000)]
    answers = list(map(extract_answer, texts))
    monkeypatch.setattr(extract, "_ONLY_NUMBERS", re.compile("(?!)"))
    assert answers == list(map(extract_answer, texts))


def test_only_the_strings_of_a_table_are_prose():
    assert Answer(json.dumps([[1, 2.5], [3, None]])).prose() == ""
    assert Answer(json.dumps([[1, "No."]])).prose() == "No."
