"""Prints what an evaluator that does nothing adds to each answer, for each contract."""

import tempfile
import time
from pathlib import Path

from evalstream.evaluators.evaluator import SetupError
from evalstream.evaluators.scorecard import Scorecard
from tests.evaluators.bench import Bench
from tests.support import observe

PYTHON = "def evaluate(ctx): return EvaluationResult([Score(1, 'one_NUMBER')])"
TYPESCRIPT = "const evaluate = () => ({scores: [{name: 'one_NUMBER', value: 1}]})"
# A label that starts with the type, a file's suffix and source, how many evaluators there are,
# and how many observations make a batch.
IDLE = [
    ("python", "py", PYTHON, 1, 1000),
    ("python (each of ten)", "py", PYTHON, 10, 1000),
    ("python (own process)", "py", f"import os\n{PYTHON}", 1, 1000),
    ("typescript", "ts", TYPESCRIPT, 1, 1000),
    ("grader", "py", "def main(inputs): return 1", 1, 1000),
    ("dataframe", "py", "def evaluate(df): return df.assign(score=1)", 1, 1000),
    ("code_judge (shell)", "sh", """echo '{"score": 1}'""", 1, 20),
    ("code_judge (Python)", "py", "import json; print(json.dumps({'score': 1}))", 1, 6),
]
ANSWER, QUESTION = "It ships today. " * 15, "Where is my order? "
BATCH_BYTES = 2 * 2**20


def history(number):
    turns = enumerate(["user", "assistant"] * 30 + ["user"])
    return [{"role": role, "content": f"{number}.{at} {QUESTION * 25}"} for at, role in turns]


EVENTS = {
    "plain": lambda number: observe(ANSWER, id=str(number), input=QUESTION),
    "30 kB history": lambda number: observe(ANSWER, id=str(number), input=history(number)),
    "30 kB answer": lambda number: observe(ANSWER * 125, id=str(number), input=QUESTION),
}


def seconds_each(chains, event, count):
    count = min(count, BATCH_BYTES // len(repr(event(0).input) + event(0).output))
    times = []
    for _ in range(5):
        cards = [Scorecard(event(number)) for number in range(count)]
        started = time.perf_counter()
        chains.run(cards)
        times.append(time.perf_counter() - started)
    return min(times) / count / len(chains.steps)


def row(bench, label, suffix, source, evaluators, count):
    kind = label.split()[0]
    key = "script" if kind == "code_judge" else "path"
    paths = [
        bench.write(f"e{number}.{suffix}", source.replace("NUMBER", str(number)))
        for number in range(evaluators)
    ]
    chains = bench.chains(*({"type": kind, key: path} for path in paths))
    try:
        chains.start()
        costs = (seconds_each(chains, event, count) for event in EVENTS.values())
        return "".join(f"{cost * 1e6:>15,.0f}" for cost in costs)
    except SetupError as error:
        return str(error)
    finally:
        chains.close()


if __name__ == "__main__":
    print(f"{'µs an answer':<21}" + "".join(f"{name:>15}" for name in EVENTS))
    with tempfile.TemporaryDirectory() as folder:
        for label, *rest in IDLE:
            print(f"{label:<21}{row(Bench(Path(folder)), label, *rest)}")
