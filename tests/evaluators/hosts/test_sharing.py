"""Files share a host only where their scores cannot show it."""

import os
import signal
import weakref
from contextlib import contextmanager

import psutil
import pytest

from evalstream.evaluators.contracts.langfuse import INJECTED, LangfuseEvaluator
from evalstream.evaluators.evaluator import SetupError
from evalstream.evaluators.hosts.self_contained import is_self_contained
from evalstream.evaluators.scorecard import Scorecard
from tests.evaluators.bench import PATIENT
from tests.evaluators.contracts.test_published_examples import document, programs
from tests.evaluators.hosts.test_misbehaviour import running
from tests.support import observe, wait_for

DATACLASS = "from dataclasses import dataclass, field\n@dataclass\n"


def may_share(text):
    return is_self_contained(text, INJECTED.keys(), LangfuseEvaluator.plain_fields)


def file(top, body):
    return f"{top}\ndef evaluate(ctx):\n    " + body.replace("\n", "\n    ")


def test_langfuses_examples_may_share():
    assert list(map(may_share, programs(document("langfuse-examples")))) == [True] * 10


@pytest.mark.parametrize(
    ("top", "body"),
    [
        ("import re\nALL = [re.compile(p, re.I) for p in 'a b'.split()]", "ALL[0].search('a')"),
        ("WORDS = ['a']", "hits = []\nfor word in WORDS: hits.append(word)"),
        ("", "n = 0\nn += 1\ncounts: dict = {}\ncounts['a'] = n"),
        ("", "input = ctx.observation.input\nreturn [input for field in 'ab']"),
        (f"{DATACLASS}class Score:\n    name: list = field(default_factory=list)", "Score().name"),
        ("from collections import Counter", "Counter('abc').most_common(1)"),
        ("def helper(a: str, b=(1, 2)) -> bool: return a", "print(helper(ctx.observation.input))"),
        (f"{DATACLASS}class Result:\n    scores: list", "scores = []\nscores.append(1)"),
        (f"{DATACLASS}class Observation:\n    input: str = ''\n    id: str = ''", "pass"),
        ("def count(hits): return len(hits)", "hits = []\nhits.append(1)"),
        ("", "try: pass\nexcept Exception as error: return type(error).__name__"),
        ("", "try: pass\nexcept: raise Exception('no answer')"),
        ("", "hasattr(ctx, 'x') and getattr(ctx.experiment, 'item_metadata', None)"),
        ("if __name__ == '__main__':\n    import sys\n    sys.exit()", "pass"),
        ("", "score = max(0, 1)\nscore -= 0.5"),
        ("", "words = ctx.observation.answer.split()\nwords.sort()"),
        ("from collections import defaultdict", "counts = defaultdict(int)\ncounts['a'] += 1"),
        ("import re\nANY = re.compile('|'.join(map(re.escape, ['a'])))", "ANY.search('a')"),
        ("WORDS = set(word.lower() for word in ['A'])", "'a' in WORDS"),
        ("from urllib.parse import urlparse", "urlparse('a').netloc"),
    ],
)
def test_a_file_that_only_computes_may_share(top, body):
    assert may_share(file(top, body))


@pytest.mark.parametrize(
    ("top", "body"),
    [
        # It reaches outside.
        ("import os", "pass"),
        ("", "import random"),
        ("import sibling", "pass"),
        ("from . import json", "pass"),
        ("from json import decoder", "pass"),
        ("from re import *", "pass"),
        ("import json", "json.codecs.sys.exit()"),
        ("import json\ndef other(): json = []", "json.codecs"),
        ("", "open('data')"),
        ("def other(open): pass", "open('data')"),
        ("", "[1 for open in 'a']\nopen('data')"),
        ("", "__import__('os')"),
        ("", "getattr(ctx, 'x')"),
        ("", "getattr(ctx.observation.input, 'pop')()"),
        ("", "type('A', (), {})"),
        ("if __name__ == '__main__': pass\nelse: import os", "pass"),
        ("", "ctx.__class__"),
        ("", "(x for x in 'a').gi_frame"),
        # It changes what others use.
        ("import json", "json.loads = len"),
        ("import json", "del json.loads"),
        ("", "Score.name = 1"),
        ("from dataclasses import dataclass", "dataclass(frozen=True)(Score)"),
        ("def other(): Score = []", "Score.mro()"),
        ("", "ctx.observation.metadata.clear()"),
        ("", "ctx.observation.input[0] = 1"),
        ("", "del ctx.observation.input[0]"),
        ("", "turns = ctx.observation.input\nturns += [1]"),
        ("", "turns = ctx.observation.input\nturns *= 2"),
        ("", "turns = ctx.observation.input\nturns += 'a'"),
        ("", "ctx.observation.metadata['calls'] += 1"),
        ("", "ctx.observation.answer += 1"),
        ("", "turns = []\nturns = ctx.observation.input\nturns.pop()"),
        ("", "turns = []\nfor turns in [ctx.observation.input]: turns.pop()"),
        ("", "both = [ctx.observation.input]\nboth[0] += [1]"),
        ("def list(same): return same", "turns = list(ctx.observation.input)\nturns.pop()"),
        ("def empty(turns): turns.clear()", "turns = []\nempty(ctx.observation.input)"),
        # It remembers earlier calls.
        ("calls = 0", "global calls\ncalls += 1"),
        ("seen = set()", "seen.add(1)"),
        ("seen = set()", "set.add(seen, 1)"),
        ("seen = {}", "seen[1] = 1"),
        ("seen = []", "def other(): seen = []\nseen.append(1)"),
        ("from collections import defaultdict\nseen = defaultdict(int)", "seen[ctx]"),
        ("letters = map(str.lower, 'ab')", "next(letters)"),
        ("each = list(map(iter, ['ab']))", "next(each[0])"),
        ("each = dict(a=(n for n in 'ab'))", "next(each['a'])"),
        ("a = b = []", "a.append(1)"),
        ("def note(seen=[]): seen.append(1)", "note()"),
        ("def tick(numbers=iter(range(9))): return next(numbers)", "tick()"),
        ("numbers = (n for n in range(9))", "next(numbers)"),
        ("import re\nfound = re.finditer('a', 'aa')", "next(found)"),
        ("from re import finditer as dict\nfound = dict('a', 'aa')", "next(found)"),
        ("def make():\n    seen = []\n    return lambda: seen.append(1)\nnote = make()", "note()"),
        ("def once(f):\n    seen = []\n    return lambda c: seen.append(c)\n@once", "pass"),
        (f"{DATACLASS}class A:\n    def __del__(self): 1", "A()"),
        (f"{DATACLASS}class A(dict):\n    name: str", "A()"),
        (f"{DATACLASS}class A:\n    split: int = iter\nletters = A.split('ab')", "next(letters)"),
        ("field = iter\nletters = field('ab')", "next(letters)"),
        # It could take a lack of memory for a score.
        ("", "try: pass\nfinally: return 1"),
    ],
)
def test_any_other_file_may_not(top, body):
    assert not may_share(file(top, body))


def hosts():
    alive = (child for child in psutil.Process().children() if running(child.pid))
    return {child.pid for child in alive if "evalstream.evaluators.hosts.host" in child.cmdline()}


def grader(bench, name, source, **options):
    return {"type": "grader", "path": bench.write(f"{name}.py", source), **PATIENT, **options}


@contextmanager
def started(bench, *evaluators):
    """Gives a function from outputs to each one's values and reasons, by name."""
    chains = bench.chains(*evaluators)

    def score(*outputs):
        cards = [Scorecard(observe(output)) for output in outputs]
        chains.run(cards)
        return [
            {name: card.value(name) for name in card.scores}
            | {name: failure.reason for name, failure in card.errors.items()}
            | card.skipped
            for card in cards
        ]

    try:
        chains.start()
        yield score
    finally:
        chains.close()


SIZE = "def main(inputs): return len(inputs['output'])"


def test_contracts_share_a_host_and_each_gets_its_own_events(bench):
    words = "def evaluate(ctx): return {'scores': [Score(len(ctx.observation.output or ''), 'n')]}"
    evaluators = [
        grader(bench, "first", SIZE),
        {"type": "python", "path": bench.write("n.py", words), **PATIENT},
        grader(bench, "second", SIZE),
        grader(bench, "long", SIZE, when={"scores.n": {"gt": 1}}),
        grader(bench, "last", SIZE),
    ]
    with started(bench, *evaluators) as score:
        assert len(hosts()) == 1
        sizes = ("first", "second", "last")
        assert score("a", None, "abc") == [
            dict.fromkeys(sizes, 1) | {"n": 1, "long": "condition"},
            dict.fromkeys(sizes, "no_answer") | {"n": 0, "long": "condition"},
            dict.fromkeys(sizes, 3) | {"n": 3, "long": 3},
        ]
        (host,) = hosts()
        os.kill(host, signal.SIGKILL)
        wait_for(lambda: not running(host))
        assert score("ab") == [dict.fromkeys([*sizes, "n", "long"], 2)]
        assert len(hosts()) == 1
    assert not hosts()


class Watched(dict):
    def __reduce__(self):
        return dict, (dict(self),)


def test_a_scorer_keeps_no_event_once_its_batch_is_scored(bench):
    output = Watched(total=3)
    kept = weakref.ref(output)
    with started(bench, grader(bench, "size", SIZE)) as score:
        assert score(output) == [{"size": 1}]
        del output
        assert kept() is None


def test_other_limits_or_variables_get_another_host(bench):
    options = [{}, {}, {"env": {"KEY": "secret"}}, {"memory_mb": 128}]
    with started(bench, *(grader(bench, f"g{n}", SIZE, **each) for n, each in enumerate(options))):
        assert len(hosts()) == 3


@pytest.mark.parametrize(
    ("act", "reason", "hosts_after"),
    [
        ("while True: pass", "timeout", 2),
        ("return len('a' * 2**31)", "out_of_memory", 2),
        ("return {}[1]", "KeyError at line 3", 1),
    ],
)
def test_a_fault_costs_only_its_own_score(bench, act, reason, hosts_after):
    unruly = f"def main(inputs):\n    if inputs['output'] == 'bad':\n        {act}\n    return 0"
    sources = {"before": SIZE, "unruly": unruly, "after": SIZE}
    limit = {"timeout_seconds": 0.5} if reason == "timeout" else {}
    with started(bench, *(grader(bench, *each, **limit) for each in sources.items())) as score:
        assert len(hosts()) == 1
        assert score("a", "bad", "ab") == [
            {"before": size, "unruly": outcome, "after": size}
            for size, outcome in [(1, 0), (3, reason), (2, 0)]
        ]
        assert len(hosts()) >= hosts_after


CAREFUL = """
def main(inputs):
    try:
        return len('a' * 2**20 * int(inputs['output'].split()[0])) > 0
    except Exception:
        return False
"""


def test_a_file_that_catches_everything_is_not_scored_by_a_neighbours_memory(bench):
    sources = {"hog": f"HELD = 'a' * 150 * 2**20\n{SIZE}", "careful": CAREFUL}
    with started(bench, *(grader(bench, *each) for each in sources.items())) as score:
        assert [each["careful"] for each in score("1 MiB", "no number")] == [True, False]
        assert len(hosts()) == 1
        assert [each["careful"] for each in score("150 MiB", "999 MiB")] == [True, False]


def test_a_file_that_cannot_load_is_the_one_that_is_named(bench):
    evaluators = grader(bench, "fine", SIZE), grader(bench, "hog", f"A = 'a' * 2**31\n{SIZE}")
    with pytest.raises(SetupError, match=r"evaluator hog: .*hog\.py: while loading"):  # noqa: SIM117
        with started(bench, *evaluators):
            pass
