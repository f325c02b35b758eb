"""A history that is left unparsed must read just as one that is parsed."""

import json
import math
import random
from dataclasses import fields

import pytest

import evalstream
from evalstream.evaluators.observation import Observation
from evalstream.worker.formats.readers import FormatSettings, decode, long_history
from evalstream.worker.formats.record import Record, Unreadable

HISTORY = [
    {"role": role, "content": f"Turn {number} [of many], with “quotes”.\n" * 20}
    for number, role in enumerate(["user", "assistant"] * 10)
]
OUTPUTS = [
    "Hello.",
    None,
    {"role": "assistant", "content": "Hello."},
    {"message": {"role": "assistant", "content": [{"text": "Hello."}]}},
    ["Hello."] * len(HISTORY),
]
OTHER_KEYS = {
    "id": "a",
    "traceId": "camel",
    "trace_id": "snake",
    "metadata": {"input": [1]},
    "expectedOutput": "Hi.",
    "tags": ["a"],
    "unknown": {"a": [1]},
    "type": "GENERATION",
    "startTime": "2027-01-01T00:00:00Z",
    "projectId": "p",
    "object": "response",
    "stopReason": "end_turn",
    "evalstream": {"scores": [{"name": "n", "value": 1, "evaluator": "e"}]},
}


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


ODD_MESSAGES = [nested(198), nested(199), [[]] * 300, "\ud83d", math.nan, 10**30, "<BAD>", "<HUGE>"]


def outcome(value, settings=None):
    try:
        decoded = decode(Record(value, "t/0/1"), settings or FormatSettings())
    except Unreadable as error:
        return error.reason, error.explanation
    return decoded.format, [
        repr([seen.exchange(), *(getattr(seen, each.name) for each in fields(Observation))])
        for seen in decoded.observations
    ]


@pytest.mark.parametrize("seed", range(4))
def test_it_makes_no_difference_to_what_a_record_reads_as(seed, monkeypatch):
    pick, values = random.Random(seed), []
    for _ in range(150):
        history = HISTORY.copy()
        if pick.random() < 0.5:
            history.insert(pick.choice([0, 5, len(history)]), pick.choice(ODD_MESSAGES))
        entries = [("input", history), ("output", pick.choice(OUTPUTS))]
        entries += pick.sample(sorted(OTHER_KEYS.items()), pick.randrange(6))
        pick.shuffle(entries)
        text = json.dumps(dict(entries), ensure_ascii=pick.random() < 0.5)
        value = text.encode(errors="backslashreplace").replace(b"<BAD>", b"\xff")
        values.append(value.replace(b'"<HUGE>"', b"1e999"))
    left_unparsed = [long_history.read(value, Record(value, "t/0/1")) for value in values]
    assert sum(map(bool, left_unparsed)) > 30
    outcomes = list(map(outcome, values))
    monkeypatch.setattr(long_history, "SHORTEST_BYTES", math.inf)
    assert outcomes == list(map(outcome, values))


def test_field_paths_still_come_first():
    value = json.dumps({"input": HISTORY, "output": "No.", "reply": "Yes."}).encode()
    found, (seen,) = outcome(value, FormatSettings(fields={"output": "reply"}))
    assert (found, "Yes." in seen) == ("mapped", True)


def test_a_finding_is_traced_to_it():
    history = [{"role": "system", "content": "Anna is anna.berg@gmail.com."}, *HISTORY]
    (event,) = evalstream.score([{"input": history, "output": "Write to anna.berg@gmail.com."}])
    assert event["scores"][0]["metadata"]["findings"][0]["origin"] == "system"
