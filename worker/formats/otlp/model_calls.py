"""Reads spans as model calls, and keeps one report of each where several libraries saw it.

Caches and local servers repeat response ids, and models repeat answers, so neither alone makes
two spans one call.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

from evalstream.evaluators.answer import extract_question, spells_envelope
from evalstream.evaluators.answer.messages import role_of
from evalstream.evaluators.observation import Observation
from evalstream.evaluators.text.jsontext import Json, first
from evalstream.worker.formats import reasons
from evalstream.worker.formats.calls import (
    INPUT_TRUNCATED,
    RESPONSE_ID,
    Context,
    is_intact,
    observe_call,
    response_id,
    says_something,
    tokens,
)
from evalstream.worker.formats.conventions import CONVENTIONS, FIELDS
from evalstream.worker.formats.conventions.convention import (
    BadSpan,
    Content,
    Convention,
    Prompt,
    Span,
)
from evalstream.worker.formats.conventions.genai import ANTHROPIC_SDK_SPAN
from evalstream.worker.formats.loose import label, mapping, number, objects, present
from evalstream.worker.formats.otlp.kinds import looks_like_call
from evalstream.worker.formats.otlp.recovery import Surroundings
from evalstream.worker.formats.record import Record, Unreadable

# Every span of a resource gets its own copy.
_MAX_RESOURCE_ATTRIBUTES = 64
# A call is compared with this many look-alikes that started before it, which keeps the work linear.
_NEIGHBOURS = 8
_METRICS = ("input_tokens", "output_tokens", "total_tokens")
_OF_STEPS = ("step_input", "step_output", "tool_name")
_FIELDS = {field: names for field, names in FIELDS.items() if field not in _OF_STEPS}
# Each attribute's rank among those of its field, and that field.
_FIELD_NAMES = {
    name: (-rank, field) for field, names in _FIELDS.items() for rank, name in enumerate(names)
}
_NO_FIELDS: Json = dict.fromkeys(_FIELDS)
_FINISH = re.compile(r"\w[\w-]*")
_TWINS = frozenset(reason for each in CONVENTIONS for reason in each.twins)
_CONTENT = tuple(prefix for each in CONVENTIONS for prefix in each.content)
_OWN_METADATA = {name: each.read_metadata for each in CONVENTIONS for name in each.metadata}
_OWN_PREFIXES = tuple(f"{name}." for name in _OWN_METADATA)


@dataclass(slots=True, eq=False)
class Call:
    span: Span
    place: Record
    convention: Convention | None
    outcome: Observation | str  # or the reason to pass it over
    response_id: str | None
    left_to_twin: str | None = None


def read_call(span: Span, place: Record, around: Surroundings) -> Call | None:
    """None for a span that is no model call. Raises BadSpan or Unreadable."""
    fields = _fields(span)
    given_id = label(fields["response_id"])
    failed = span.failed or bool(span.attributes.get("error.type"))
    claimant = None
    for convention in CONVENTIONS:
        if not convention.is_model_call(span):
            continue
        claimant = claimant or convention
        if content := convention.read(span):
            if _is_request(content.output):
                return None
            seen = _observe(span, content, fields, place, around)
            if failed and not says_something(seen.answer):
                break
            if not span.dropped or is_intact(seen.answer):
                found_id = given_id or response_id(content.output)
                return Call(span, place, convention, seen, found_id, content.left_to_twin)
    if not (claimant or looks_like_call(span)):
        return None
    if failed:
        reason = reasons.FAILED_CALL
    elif span.dropped:
        reason = reasons.ATTRIBUTES_DROPPED
    elif "_prepare_" in span.name:  # as `_is_request` would show, had its output been kept
        return None
    else:
        reason = claimant.without_content(span) if claimant else reasons.UNKNOWN_CONVENTION
    return Call(span, place, claimant, reason, given_id)


def recover(call: Call, around: Surroundings) -> Observation | str:
    """For a call whose span lost its answer."""
    if found := around.answer_of(span := call.span):
        source, output = found
        kept = call.convention.kept_prompt if call.convention else None
        content = Content(lambda: kept(span) if kept else Prompt(None), output)
        span.attributes["answer_from_span"] = source.span_id
        with suppress(Unreadable):
            return _observe(span, content, _fields(span), call.place, around)
    return call.outcome


def _is_request(output: Any) -> bool:
    """A step that only prepares a call gives the request as its output."""
    return (
        isinstance(output, dict)
        and isinstance(messages := output.get("messages"), list)
        and not output.keys().isdisjoint(("tools", "tool_choice"))
        and "assistant" not in map(role_of, messages[-1:])
    )


def _fields(span: Span) -> Json:
    fields, attributes = _NO_FIELDS.copy(), span.attributes
    for name in sorted(attributes.keys() & _FIELD_NAMES.keys(), key=_FIELD_NAMES.__getitem__):
        if (value := attributes[name]) is not None:
            fields[_FIELD_NAMES[name][1]] = value  # the best comes last
    return fields


def outline(span: Span, fields: Json | None = None) -> Json:
    """A span's event, but for its content."""
    resource, fields = span.resource, fields or _fields(span)
    metrics = tokens(fields["usage"])
    for name in _METRICS:
        if (count := number(fields[name])) is not None:
            metrics[name] = count
    if 0 < span.start_ns <= span.end_ns:
        metrics["latency"] = (span.end_ns - span.start_ns) / 1e9
    return {
        "id": span.span_id or label(fields["response_id"]),
        "trace_id": span.trace_id,
        "timestamp": span.start_ns or None,
        "service": resource.get("service.name"),
        "model": _unquoted(fields["model"] or fields["requested_model"]),
        "name": None if span.is_log else span.name,
        "environment": fields["environment"]
        or first(resource, "deployment.environment.name", "deployment.environment"),
        "session_id": _unquoted(fields["session_id"]),
        "user_id": _unquoted(fields["user_id"]),
        "tags": fields["tags"],
        "expected_output": fields["expected_output"],
        "metrics": metrics,
    }


def _observe(
    span: Span, content: Content, fields: Json, place: Record, around: Surroundings
) -> Observation:
    if content.fields:
        fields = fields | present(content.fields)
    event, given_id = outline(span, fields), label(fields["response_id"])
    event["output"] = _with_finish_reason(content.output, fields["finish_reason"])
    return observe_call(
        event,
        place,
        lambda: _context(span, content, given_id, around),
        has_span_id=bool(span.span_id),
    )


def _unquoted(value: Any) -> Any:
    """Some libraries write even a name as JSON."""
    return value.strip('"') if isinstance(value, str) else value


def _context(span: Span, content: Content, given_id: str | None, around: Surroundings) -> Context:
    prompt = Prompt(None)
    with suppress(BadSpan):  # a prompt that is cut short does not cost the answer
        prompt = content.prompt()
    given, is_whole = prompt.input, True
    if span.dropped and (prompt.flattened_as or given is None):
        given, is_whole = around.prompt_of(span, prompt)
    found = {"tools": objects(prompt.tools) or None, INPUT_TRUNCATED: None if is_whole else True}
    metadata = present(found) | _metadata(span, content.held_in) | present({RESPONSE_ID: given_id})
    return Context(given, metadata)


def _metadata(span: Span, held_content: tuple[str, ...]) -> Json:
    """The application's own metadata goes by its plain names, and wins."""
    metadata = dict(islice(span.resource.items(), _MAX_RESOURCE_ATTRIBUTES))
    own: Json = {}
    for key, value in span.attributes.items():
        if key in _OWN_METADATA:
            own |= mapping(value)
        elif key.startswith(_OWN_PREFIXES):
            prefix = next(filter(key.startswith, _OWN_PREFIXES))
            own[key.removeprefix(prefix)] = _OWN_METADATA[prefix[:-1]](value)
        elif key not in _FIELD_NAMES and key not in held_content and not key.startswith(_CONTENT):
            metadata[key] = value
    return metadata | own


def _with_finish_reason(output: Any, given: Any) -> Any:
    """In the output itself, so that a routed record still has it."""
    reason = label(given[0] if isinstance(given, list) and given else given)
    if reason and reason.startswith(('"', "[")):  # some libraries write it as JSON
        reason = next(iter(_FINISH.findall(reason)), None)
    if not reason:
        return output
    if isinstance(output, str) and not spells_envelope(output):
        output = {"role": "assistant", "content": output}
    if role_of(output) and not first(output, "finish_reason", "stop_reason"):
        return output | {"finish_reason": reason}
    return output


@dataclass(slots=True, eq=False)
class _Reports:
    """The spans that tell of one call."""

    calls: list[Call]
    sources: set[object]


def one_for_each(calls: list[Call]) -> set[Call]:
    """The report to keep of each call."""
    _tell_apart_events(calls)
    by_span: dict[object, Call] = {}
    for call in calls:
        key = (call.span.trace_id, call.span.span_id or call)
        by_span[key] = max(by_span[key], call, key=_worth) if key in by_span else call
    twins = list(_twins(by_span))
    if not twins and not any(call.left_to_twin for call in calls):  # as with one library
        return set(by_span.values())
    groups = {call: _Reports([call], {_source(call)}) for call in by_span.values()}
    for pair in twins:
        small, large = sorted(map(groups.__getitem__, pair), key=lambda each: len(each.calls))
        # A wrapper around two calls must not make them one.
        if len(large.calls) == 1 or small.sources.isdisjoint(large.sources):
            large.calls += small.calls
            large.sources |= small.sources
            groups.update(dict.fromkeys(small.calls, large))
    for call, group in groups.items():
        if call.left_to_twin and len(group.calls) == 1:
            call.outcome = call.left_to_twin
    return {max(group.calls, key=_worth) for group in set(groups.values())}


def _source(call: Call) -> object:
    """A library may report a call twice itself, in different ways."""
    return call.span.scope, id(call.convention)


def _tell_apart_events(calls: list[Call]) -> None:
    """Events logged under the caller's span share its id, so each further call gets a number."""
    numbers: dict[object, dict[object, int]] = defaultdict(dict)
    for call in calls:
        span = call.span
        if span.is_log and span.span_id and isinstance(call.outcome, Observation):
            seen = numbers[span.trace_id, span.span_id]
            if number := seen.setdefault((call.response_id, repr(call.outcome.output)), len(seen)):
                call.outcome.id = span.span_id = f"{span.span_id}/{number}"


def _twins(by_span: dict[object, Call]) -> Iterator[tuple[Call, Call]]:
    for call in by_span.values():
        parent = by_span.get((call.span.trace_id, call.span.parent_id))
        if parent and parent is not call and _wraps(parent, call):
            yield parent, call
    if len({call.span.scope for call in by_span.values()}) == 1:
        return
    alike: dict[object, list[Call]] = defaultdict(list)
    for call in sorted(by_span.values(), key=lambda call: call.span.start_ns):
        for likeness in filter(None, (call.response_id, _said(call))):
            earlier = reversed(alike[likeness][-_NEIGHBOURS:])
            yield from ((other, call) for other in earlier if _saw_the_same(other, call))
            alike[likeness].append(call)


def _saw_the_same(one: Call, other: Call) -> bool:
    """For two libraries whose spans are side by side, or in different traces."""
    if one.span.scope == other.span.scope:
        return False
    if one.response_id and other.response_id:
        return one.response_id == other.response_id and _coincide(one.span, other.span)
    if isinstance(one.outcome, str) or isinstance(other.outcome, str):
        return False
    return (
        _coincide(one.span, other.span)
        and one.outcome.service == other.outcome.service
        and extract_question(one.outcome.input).text == extract_question(other.outcome.input).text
    )


def _wraps(parent: Call, child: Call) -> bool:
    if reasons.FAILED_CALL in (parent.outcome, child.outcome):
        return False
    outer, inner = _said(parent), _said(child)
    # A gateway gives some providers' responses an id of its own.
    if parent.left_to_twin and (parent.span.scope == child.span.scope or outer == inner):
        return True
    if parent.response_id and child.response_id:
        return parent.response_id == child.response_id
    if outer and inner:
        return outer == inner
    # One of them lost the content, or never captured it.
    return _source(parent) != _source(child)


def _coincide(one: Span, other: Span) -> bool:
    return one.start_ns < other.end_ns and other.start_ns < one.end_ns


def _said(call: Call) -> tuple[str | None, ...] | None:
    if isinstance(call.outcome, str) or not says_something(answer := call.outcome.answer):
        return None
    return (answer.text, *(tool.name for tool in answer.tool_calls))


def _worth(call: Call) -> tuple[int, ...]:
    """The fullest report wins, and then the innermost, which is closest to the provider."""
    if isinstance(call.outcome, str):
        return (
            0,
            call.convention is not None,
            call.outcome != ANTHROPIC_SDK_SPAN,
            call.outcome not in _TWINS,
        )
    seen = call.outcome
    said = (says_something(seen.answer), bool(seen.answer.text), seen.answer.refused)
    return (
        1,
        *said,
        seen.model is not None,
        call.span.start_ns - call.span.end_ns,
        call.left_to_twin is not None,
    )
