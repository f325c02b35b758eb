"""evalstream beside what a team would build instead: `make bench`. Arguments name its parts."""

import json
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from functools import partial
from itertools import islice
from pathlib import Path

import pytest
from confluent_kafka import Consumer

from tests.benchmarks import traffic
from tests.benchmarks.contest import (
    CHAIN,
    PEERS_EVALUATORS,
    Contender,
    Running,
    evalstream,
    machine,
    peer,
)
from tests.benchmarks.traffic import answers, as_agent_spans, as_events
from tests.kafka.broker import Broker, classpath
from tests.kafka.client import Client
from tests.registry_stub import Registry
from tests.support import EVALSTREAM

ROUNDS = 5


def as_avro(registry):
    fields = [{"name": key, "type": ["null", "string"]} for key in next(answers())]
    write = registry.avro({"type": "record", "name": "Event", "fields": fields})
    return lambda count: map(write, islice(answers(), count))


def as_protobuf(registry):
    fields = "".join(f"string {key} = {n};" for n, key in enumerate(next(answers()), 1))
    write = registry.protobuf(f'syntax = "proto3"; message Event {{ {fields} }}', "Event")
    return lambda count: map(write, islice(answers(), count))


def banning(count):
    """The usual chain, with this many pairs of the answers' own words as its terms."""
    words = sorted({word for row in traffic.rows()[:200] for word in row["output"].split()})
    pick = partial(random.Random(1).choice, [w for w in words if w.isalpha() and len(w) > 4])
    terms = [f"{pick()} {pick()}" for _ in range(count)]
    return [*CHAIN[:-1], {"type": "banned_terms", "terms": terms}]


OVERRIDES = [
    {
        "name": f"team-{n}",
        "when": {"service": f"service-{n}"},
        "evaluators": [{"type": "length", "max_words": n + 1}],
    }
    for n in range(30)
]
OURS = Contender("evalstream", evalstream(), 30_000)
PEERS = [
    Contender("Quix Streams", peer("on_quix.py"), 10_000),
    Contender("FastStream", peer("on_faststream.py"), 10_000),
    Contender("plain loop", peer("plain_loop.py"), 10_000),
]
FLOOR = Contender("copy only", peer("plain_loop.py", "copy"), 30_000)


def compare(client, folder, contenders):
    runs = defaultdict(list)
    for _ in range(ROUNDS):
        for contender in contenders:
            with Running(contender, client, folder) as running:
                runs[contender.name].append((*running.work_off_a_backlog(), running.peak_bytes))
    print(f"{'CPU µs an event':<24}  best  of it main  events/CPU-s  median  worst  peak MB")
    totals = {}
    for name, measures in runs.items():
        totals[name] = [main + others for main, others, _ in measures]
        # Other work on the machine can only slow a run down.
        best, main = min((main + others, main) for main, others, _ in measures)
        peak = max(measure[2] for measure in measures) / 1e6
        spread = f"{statistics.median(totals[name]):8.0f}{max(totals[name]):7.0f}"
        print(f"{name:<24}{best:6.0f}{main:12.0f}{1e6 / best:14,.0f}{spread}{peak:9.0f}")
    return totals


def has_peers():
    if not PEERS_EVALUATORS.exists():
        print("The peers are left out: they run Langfuse's examples from the reference folder.")
    return PEERS_EVALUATORS.exists()


def print_costs(totals):
    """Of the others, beside the first."""
    first, *others = totals
    for name in others:
        best, median = (of(totals[name]) / of(totals[first]) for of in (min, statistics.median))
        print(f"{name}: {best:.2f} times the cost of {first}; by medians, {median:.2f}")


def peers(client, folder):
    print_costs(compare(client, folder, [OURS, *PEERS, FLOOR] if has_peers() else [OURS]))


def agents(client, folder, spans=as_agent_spans):
    """Batches of 50 spans, of which 5 are calls with a 30 kB conversation. An event is a call."""
    ours = Contender("evalstream", evalstream(), 8000, spans)
    loop = Contender("plain loop", peer("plain_loop.py", "otlp"), 8000, spans)
    print_costs(compare(client, folder, [ours, loop] if has_peers() else [ours]))


def tool_calls(client, folder):
    """The same, where every answer is a short tool call."""
    agents(client, folder, partial(as_agent_spans, kind="tool calls"))


def inputs(client, folder):
    flattened = partial(as_agent_spans, kind="openinference")
    others = [
        Contender("tables of numbers", evalstream(), 15_000, traffic.as_tables),
        Contender("a 30 kB history", evalstream(), 8000, traffic.with_history),
        Contender("OTLP, 50 calls a record", evalstream(), 15_000, traffic.as_spans),
        Contender("OpenInference agent", evalstream(), 8000, flattened),
    ]
    print_costs(compare(client, folder, [OURS, *others]))


def configs(client, folder):
    ten = [{"type": "python", "path": f"trivial_{n}.py"} for n in range(10)]
    others = [
        Contender("no evaluators", evalstream(evaluators=[]), 30_000),
        Contender("500 banned terms", evalstream(evaluators=banning(500)), 15_000),
        Contender("30 overrides", evalstream(overrides=OVERRIDES), 15_000),
        Contender("a python evaluator", evalstream(evaluators=[*CHAIN, ten[0]]), 15_000),
        Contender("ten of them", evalstream(evaluators=[*CHAIN, *ten]), 8000),
    ]
    print_costs(compare(client, folder, [OURS, *others]))


def schemas(client, folder):
    """The same events as plain JSON, and framed for a registry."""
    with Registry() as registry:
        command = evalstream(input={"schema_registry": {"url": registry.url}})
        framed = [
            Contender(name, command, OURS.events, encode)
            for name, encode in (("Avro", as_avro(registry)), ("Protobuf", as_protobuf(registry)))
        ]
        print_costs(compare(client, folder, [OURS, *framed]))


def latency(client, folder, rate=2000, seconds=15):
    """From before an event is produced until another client has read its score."""
    with Running(OURS, client, folder) as running:
        deployment, sent_at, delays = running.deployment, {}, []
        reader = Consumer(client.settings | {"group.id": "reader", "fetch.wait.max.ms": 10})
        reader.assign(client.partitions(deployment.scores))
        reader.poll(1)
        rows = list(islice(answers(), rate * seconds))

        def send():
            producer = client.producer()
            producer.produce(deployment.input, None)  # connects; a tombstone has no score
            producer.flush()
            start = time.monotonic()
            for number, row in enumerate(rows):
                time.sleep(max(0, start + number / rate - time.monotonic()))
                sent_at[row["id"].encode()] = time.monotonic()
                producer.produce(deployment.input, json.dumps(row))
            producer.flush()

        threading.Thread(target=send).start()
        before, deadline = sum(running.cpu_seconds()), time.monotonic() + 3 * seconds
        while len(delays) < len(rows):
            assert time.monotonic() < deadline, "scores are missing"
            if (record := reader.poll(1)) is not None:
                delays.append(1000 * (time.monotonic() - sent_at[record.key()]))
        cores = (sum(running.cpu_seconds()) - before) / seconds
        reader.close()
    cuts = statistics.quantiles(delays, n=100)
    print(f"at {rate:,}/s: median {cuts[49]:.0f} ms, p99 {cuts[98]:.0f} ms, {cores:.2f} cores")


def idle(client, folder, seconds=20):
    with Running(OURS, client, folder) as running:
        before = sum(running.cpu_seconds())
        time.sleep(seconds)
        print(f"idle: {(sum(running.cpu_seconds()) - before) / seconds:.1%} of a core")


def files(_, folder, events=200_000):
    path, config, seconds = folder / "events.jsonl", folder / "files.yaml", defaultdict(list)
    with path.open("wb") as file:
        file.writelines(event + b"\n" for event in as_events(events))
    for processes in [1, 2] * ROUNDS:
        config.write_text(json.dumps({"processes": processes, "evaluators": CHAIN}))
        start = time.monotonic()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        subprocess.run([*EVALSTREAM, "score", "--config", config, path], check=True, **quiet)
        seconds[processes].append(time.monotonic() - start)
    one, two = (statistics.median(seconds[processes]) for processes in (1, 2))
    print(f"score, {events:,} events: {one:.1f} s, two scorers {two:.1f} s, {one / two:.2f} times")


def start_up(*_, runs=30):
    seconds = []
    for _ in range(runs):
        start = time.monotonic()
        subprocess.run([*EVALSTREAM, "--help"], check=True, stdout=subprocess.DEVNULL)
        seconds.append(time.monotonic() - start)
    print(f"--help: {1000 * statistics.median(seconds):.0f} ms")


PARTS = {
    part.__name__: part
    for part in (
        peers,
        agents,
        tool_calls,
        inputs,
        configs,
        schemas,
        latency,
        idle,
        files,
        start_up,
    )
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - PARTS.keys():
        sys.exit(f"no part is called {min(unknown)}; there are {', '.join(PARTS)}")
    try:
        classpath()
    except pytest.skip.Exception as missing:
        sys.exit(missing.msg)
    print(f"{machine()}; {len(traffic.rows()):,} answers from {traffic.source() or 'a generator'}")
    with tempfile.TemporaryDirectory() as scratch:
        broker = Broker(Path(scratch), {"log.segment.delete.delay.ms": 0}).start()
        try:
            for name in sys.argv[1:] or PARTS:
                print(f"\n{name}")
                PARTS[name](Client(broker.address), Path(scratch))
        finally:
            broker.kill()
