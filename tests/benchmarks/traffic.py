"""What the benchmarks score: answers, and the records that carry them.

The answers are those of the file that EVALSTREAM_EVENTS names, or else the reference folder's, or
else generated ones.
"""

import itertools
import json
import os
import random
import uuid
from functools import cache
from pathlib import Path
from pydoc_data.topics import topics

from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from tests.support import REFERENCE, read_jsonl

SPANS_A_RECORD = 50
CALLS_A_RECORD = 5
HISTORY_BYTES = 30_000
PROSE = "\n".join(text for _, text in sorted(topics.items()))


def source():
    """The file of answers, or None for generated ones."""
    if own := os.environ.get("EVALSTREAM_EVENTS"):
        return Path(own)
    return path if (path := REFERENCE / "data/traffic.jsonl").exists() else None


@cache
def rows():
    if not source():
        return _generated()
    defaults = {"input": "Can you help?", "output": None, "model": "model", "source": "shop"}
    found = [
        {key: str(row.get(key) or default) for key, default in defaults.items()}
        for row in read_jsonl(source())
        if isinstance(row.get("output"), str) and row["output"]
    ]
    if not found:
        raise SystemExit(f"{source()} needs a JSON object on each line, with a text as its output")
    return found


def _generated():
    """Sentences of Python's built-in reference manual stand in for a model's prose."""
    sentences = [f"{each}." for each in " ".join(PROSE.split()).split(". ")]
    pick = random.Random(1)
    return [
        {
            "input": pick.choice(sentences),
            "output": " ".join(pick.choices(sentences, k=pick.randint(1, 30))),
            "model": "generated",
            "source": "shop",
        }
        for _ in range(2000)
    ]


def answers():
    """Without end, and each with an id never used before."""
    for row in itertools.cycle(rows()):
        yield row | {"id": uuid.uuid4().hex, "service": row["source"]}


def as_events(count):
    return (json.dumps(row).encode() for row in itertools.islice(answers(), count))


def with_history(count):
    """Plain events whose input is a long conversation."""
    for row, history in zip(itertools.islice(answers(), count), _histories(), strict=False):
        yield json.dumps(row | {"input": history}).encode()


def as_tables(count):
    """Plain events whose answers are tables of numbers, each as long as an ordinary one."""
    pick = random.Random(1)
    for row in itertools.islice(answers(), count):
        table = "| Year | Units | Revenue | Change |\n|---|---|---|---|\n"
        while len(table) < len(row["output"]):
            cells = pick.randint(1990, 2030), pick.randint(1, 99999), pick.uniform(0, 1e7)
            table += "| {} | {} | {:,.2f} | {:.1%} |\n".format(*cells, pick.uniform(-1, 1))
        yield json.dumps(row | {"output": table}).encode()


def _histories():
    source_rows = answers()
    while True:
        messages, size = [], 0
        while size < HISTORY_BYTES:
            row = next(source_rows)
            for role, side in (("user", "input"), ("assistant", "output")):
                messages.append({"role": role, "content": row[side][: HISTORY_BYTES - size]})
                size += len(messages[-1]["content"])
        yield [*messages, {"role": "user", "content": "And what next?"}]


def as_spans(count):
    """OTLP batches in which every span is a call with one question."""
    calls = (
        _genai_call(row, [{"role": "user", "content": row["input"]}])
        for row in itertools.islice(answers(), count)
    )
    while batch := list(itertools.islice(calls, SPANS_A_RECORD)):
        yield _batch(batch)


def as_agent_spans(count, kind="genai"):
    """OTLP batches in which a tenth of the spans are calls, each with a long conversation."""
    call, step = {
        "genai": (_genai_call, _genai_step),
        "tool calls": (_genai_tool_call, _genai_step),
        "openinference": (_oi_call, _oi_step),
    }[kind]
    calls = map(call, itertools.islice(answers(), count), _histories())
    others = itertools.cycle([step, _request, step, _query, step])
    between = SPANS_A_RECORD // CALLS_A_RECORD - 1
    while some := list(itertools.islice(calls, CALLS_A_RECORD)):
        yield _batch(
            [span for each in some for span in (each, *(next(others)() for _ in range(between)))]
        )


def _genai_call(row, history):
    def in_parts(role, content):
        return {"role": role, "parts": [{"type": "text", "content": content}]}

    answer = in_parts("assistant", row["output"]) | {"finish_reason": "stop"}
    return f"chat {row['model']}", {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "openai",
        "gen_ai.request.model": row["model"],
        "gen_ai.response.model": row["model"],
        "gen_ai.response.id": f"chatcmpl-{row['id']}",
        "gen_ai.usage.input_tokens": 7000,
        "gen_ai.usage.output_tokens": 400,
        "gen_ai.input.messages": json.dumps([in_parts(**message) for message in history]),
        "gen_ai.output.messages": json.dumps([answer]),
    }


def _genai_tool_call(row, history):
    name, attributes = _genai_call(row, history)
    part = {"type": "tool_call", "id": row["id"], "name": "search"}
    part["arguments"] = {"query": row["input"][:120]}
    answer = {"role": "assistant", "parts": [part], "finish_reason": "tool_call"}
    return name, attributes | {"gen_ai.output.messages": json.dumps([answer])}


def _genai_step():
    return "execute_tool search", {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "search",
        "gen_ai.tool.call.id": f"call_{uuid.uuid4().hex}",
        "gen_ai.tool.call.arguments": '{"query": "opening hours"}',
        "gen_ai.tool.call.result": "The shop is open from nine to five. " * 10,
    }


def _oi_call(row, history):
    flattened = {
        f"llm.input_messages.{number}.message.{key}": value
        for number, message in enumerate(history[-40:])
        for key, value in message.items()
    }
    return "ChatOpenAI", flattened | {
        "llm.output_messages.0.message.role": "assistant",
        "llm.output_messages.0.message.content": row["output"],
        "llm.model_name": row["model"],
        "llm.token_count.prompt": 7000,
        "llm.token_count.completion": 400,
        "openinference.span.kind": "LLM",
    }


def _oi_step():
    return "search", {
        "input.value": '{"query": "opening hours"}',
        "output.value": "The shop is open from nine to five. " * 10,
        "tool.name": "search",
        "metadata": '{"step": 2, "node": "tools"}',
        "openinference.span.kind": "TOOL",
    }


def _request():
    return "GET", {
        "http.request.method": "GET",
        "url.full": f"https://shop.example/orders/{uuid.uuid4().hex}",
        "server.address": "shop.example",
        "server.port": 443,
        "http.response.status_code": 200,
    }


def _query():
    return "SELECT orders", {
        "db.system.name": "postgresql",
        "db.namespace": "shop",
        "db.query.text": "SELECT * FROM orders WHERE id = $1",
    }


def _batch(named_attributes):
    traces, trace_id, root = TracesData(), uuid.uuid4().bytes, uuid.uuid4().bytes[:8]
    group = traces.resource_spans.add()
    for key, text in (("service.name", "shop"), ("telemetry.sdk.language", "python")):
        group.resource.attributes.add(key=key).value.string_value = text
    spans = group.scope_spans.add().spans
    for number, (name, attributes) in enumerate(named_attributes):
        start = (1_800_000_000 + number) * 10**9
        span = spans.add(trace_id=trace_id, span_id=uuid.uuid4().bytes[:8], parent_span_id=root)
        span.name, span.start_time_unix_nano, span.end_time_unix_nano = name, start, start + 10**8
        for key, given in attributes.items():
            kind = "int_value" if isinstance(given, int) else "string_value"
            setattr(span.attributes.add(key=key).value, kind, given)
    return traces.SerializeToString()
