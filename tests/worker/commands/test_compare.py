"""`evalstream score --compare`, and the error rates of its test."""

import json
import random

import pytest

from evalstream.worker.commands.compare import Counts, evidence, verdict
from tests.rollouts import first_verdict, rollout
from tests.support import evalstream

FINE, REFUSED = "It ships today.", "I'm sorry, but I can't help with that."
CONFIG = """
labels: {variant: metadata.prompt_version}
evaluators: [refusal, length, {type: banned_terms, terms: [sorry]}]
"""


def answers(variant, count, refusals, **fields):
    texts = [REFUSED] * refusals + [FINE] * (count - refusals)
    return [{"output": text, "metadata": {"prompt_version": variant}, **fields} for text in texts]


@pytest.fixture
def compare(config_file):
    def run(events, *options, canary="variant=v2"):
        lines = "\n".join(map(json.dumps, events))
        options = ["-c", config_file(CONFIG), "--compare", canary, *options]
        return evalstream("score", *options, "-", input=lines)

    return run


@pytest.mark.parametrize(
    ("count", "refusals", "code", "line"),
    [
        (1000, (20, 48), 1, "worse: refusal_detected: 48 of 1,000 (4.8%) against 20 of 1,000"),
        (1000, (40, 40), 0, "passed: refusal_detected: 40 of 1,000 (4.0%) against 40 of 1,000"),
        (10, (1, 0), 3, "undecided: refusal_detected: 0 of 10 (0.0%) against 1 of 10"),
    ],
)
def test_the_verdict_is_the_exit_code(compare, count, refusals, code, line):
    run = compare(answers("v1", count, refusals[0]) + answers("v2", count, refusals[1]))
    assert run.returncode == code
    assert run.stderr.splitlines()[-1].startswith(line)
    assert len(run.stdout.splitlines()) == 2 * count


def test_a_category_a_false_and_a_number_can_be_bad_and_a_misspelling_is_no_pass(compare):
    faults = ["compliance_terms=fail", "refusal_detected=False", "answer_words > 5"]
    faults += ["compliance_terms=fial", "refusal", "answer_words", "refusal_detected > 0"]
    run = compare(answers("v1", 200, 5) + answers("v2", 200, 60), *(f"--bad={f}" for f in faults))
    lines = run.stderr.splitlines()[-len(faults) :]
    verdicts = [line.partition(":")[0] for line in lines]
    assert verdicts == ["worse", "passed", "worse", *["undecided"] * 4]
    assert ["lists its evaluator" in line for line in lines[3:]] == [False, True, False, False]


def test_a_smaller_factor_catches_a_smaller_rise(compare):
    events = answers("v1", 1000, 500) + answers("v2", 1000, 650)
    assert compare(events).returncode == 0
    assert compare(events, "--factor=1.2").returncode == 1


def test_a_canary_is_not_blamed_for_the_service_that_it_mostly_runs_in(compare):
    strict = answers("v1", 100, 50, service="a") + answers("v2", 300, 150, service="a")
    lenient = answers("v1", 600, 6, service="b") + answers("v2", 100, 1, service="b")
    assert compare(strict + lenient).returncode == 0


@pytest.mark.parametrize(
    ("events", "why"),
    [
        (answers("v1", 5, 1), "no answer has the variant v2"),
        (answers("v2", 5, 1), "every answer has the variant v2"),
        (answers("v1", 5, 1) + answers("v2", 5, 1, environment="dev"), "in one environment"),
    ],
)
def test_one_side_alone_is_undecided(compare, events, why):
    run = compare(events)
    assert run.returncode == 3
    assert why in run.stderr


def test_models_need_no_label_and_unchecked_calls_are_no_pass(compare):
    events = answers("v1", 100, 50, model="old") + answers("v1", 100, 50, model="new")
    run = compare([*events, {"model": "new", "output": None}], canary="model=new")
    assert "passed: " in run.stderr
    assert run.returncode == 1


@pytest.mark.parametrize(
    ("canary", "advice"),
    [("v2", "as in variant=v2"), ("prompt=v2", "use model or variant, or add `labels: {prompt: ")],
)
def test_a_mistake_is_named_before_anything_is_scored(compare, canary, advice):
    run = compare(answers("v1", 1, 0), canary=canary)
    assert (run.returncode, run.stdout) == (2, "")
    assert advice in run.stderr


def test_evidence_by_hand_and_several_tests_share_the_error():
    # 6·ln 2 − 10·ln 1.1
    assert evidence(Counts(20, 6), Counts(180, 4)) == pytest.approx(3.20578)
    assert [verdict(3.2), verdict(3.2, tests=2), verdict(-3, 2)] == ["worse", "undecided", "passed"]


def share_of(wanted, runs=1000, **truth):
    chance = random.Random(15)
    return sum(first_verdict(rollout(chance, **truth)) == wanted for _ in range(runs)) / runs


@pytest.mark.parametrize("truth", [{}, {"ramp": True}, {"rate": 0.5}, {"weight": 0.5}], ids=str)
def test_a_sound_canary_fails_at_most_one_time_in_twenty_though_read_every_minute(truth):
    assert share_of("worse", **truth) <= 0.05


def test_a_sound_canary_passes_and_a_doubled_refusal_rate_is_caught():
    assert share_of("passed") >= 0.94
    assert share_of("worse", times=2) >= 0.94
