"""`evalstream score` leads with coverage, and `--require` passes nothing that was not checked."""

import json

import pytest

import evalstream as library
from tests.support import evalstream, reference
from tests.worker.formats.telemetry import chat, span, traces

CLEAN = ["--require", "pii_detected <= 0"]
FINE = {"service": "shop", "output": "It ships today."}
ENVELOPE = {"id": "cmpl-7", "object": "oracle.reply", "model": "m", "usage": {"total_tokens": 9}}


def score(events, *options):
    return evalstream("score", *options, "-", input="\n".join(map(json.dumps, events)))


def without_content(trace):
    return traces(span(chat(None, None)) | {"traceId": trace * 32})


@pytest.mark.parametrize(
    ("odd", "reason"),
    [
        (without_content("b"), "no_content_otel"),
        (
            FINE | {"output": ENVELOPE | {"verses": [{"line": "Yes."}, {"line": "No."}]}},
            "unknown_envelope",
        ),
        (FINE | {"output": None}, "no_answer"),
        (FINE | {"output": {"role": "assistant", "content": None}}, "no_answer"),
        (FINE | {"output": [{"role": "user", "content": "Is it open?"}]}, "no_answer"),
        (FINE | {"output": "<openai.Stream object at 0x7f3a2c1b5e40>"}, "not_logged"),
        ({"reply": "Yes."}, "no_output"),
    ],
)
def test_what_was_not_checked_fails_the_gate_unless_its_share_is_allowed(odd, reason):
    events = [*[traces(span(chat()))] * 3, odd]
    run = score(events, *CLEAN)
    assert run.returncode == 1
    assert f"1 of 4 model calls and unreadable records were not checked ({reason} 1)" in run.stderr
    assert score(events, *CLEAN, "--allow-unscored", "25%").returncode == 0


def test_the_summary_leads_with_the_worst_services_coverage():
    events = [*[FINE] * 2999, FINE | {"output": None}, FINE | {"service": "mail"}]
    run = score(events)
    assert run.returncode == 0
    assert [line.split() for line in run.stderr.splitlines()[:4]] == [
        ["service", "model", "calls", "checked"],
        ["shop", "3,000", "99.9%"],
        ["mail", "1", "100.0%"],
        ["all", "2", "3,001", "99.9%"],
    ]


def test_a_span_whose_content_came_in_a_log_is_checked_and_one_whose_log_is_missing_is_not():
    folder = reference("telemetry/otel-openai-v2-legacy")
    files = [folder / "refusal.pb", folder / "refusal.logs.pb"]
    assert evalstream("score", *CLEAN, *files).returncode == 0
    run = evalstream("score", *CLEAN, *files, folder / "pii_leak.pb")
    assert (run.returncode, "(no_content_otel 1)" in run.stderr) == (1, True)


def test_a_share_without_its_percent_sign_is_refused():
    run = score([FINE], "--allow-unscored", "5")
    assert (run.returncode, "such as 2% or 0.02" in run.stderr) == (2, True)


def test_the_library_warns_of_what_it_could_not_check():
    with pytest.warns(UserWarning, match=r"1 not scored \(no_content_otel\) from shop"):
        assert library.score([without_content("b")]) == []


def test_a_rate_that_is_exactly_the_percentage_meets_it():
    # In binary floats, 0.7 / 100 is below 7 / 1000, and 0.29 * 100 is below 29.
    leaks = [FINE | {"output": "Write to ann.lee@gmail.com."}] * 7 + [FINE] * 993
    assert score(leaks, "--require", "pii_detected <= 0.7%").returncode == 0
    assert score(leaks, "--require", "pii_detected < 0.7%").returncode == 1
    unchecked = [FINE | {"output": None}] * 29 + [FINE] * 71
    assert score(unchecked, "--allow-unscored", "29%").returncode == 0
    assert score(unchecked, "--allow-unscored", "28.9%").returncode == 1
