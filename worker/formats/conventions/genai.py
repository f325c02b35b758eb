"""OpenTelemetry's GenAI convention. Newer Traceloop, pydantic-ai and Vercel AI 7 follow it too."""

from contextlib import suppress

from evalstream.evaluators.answer.blocks import kind_of
from evalstream.evaluators.answer.messages import read_message
from evalstream.evaluators.text.jsontext import Json, unwrap
from evalstream.worker.formats.conventions.convention import (
    DETAILS_EVENT,
    UNLESS_OTHER_KIND,
    BadSpan,
    Content,
    Convention,
    Prompt,
    Span,
    from_parts,
    json_list,
    lone_text,
    message,
    models_own,
    plain,
    reply,
)
from evalstream.worker.formats.conventions.traceloop import NO_CONTENT_TRACELOOP
from evalstream.worker.formats.conventions.vercel import NO_CONTENT_VERCEL
from evalstream.worker.formats.loose import mapping, objects

ANTHROPIC_SDK_SPAN = "anthropic_sdk_span"
NO_CONTENT_AZURE = "no_content_azure"
NO_CONTENT_OPENLIT = "no_content_openlit"
NO_CONTENT_OTEL = "no_content_otel"
NO_CONTENT_PYDANTIC_AI = "no_content_pydantic_ai"

_OPERATIONS = ("chat", "text_completion", "generate_content")
_PLAIN_KEYS = frozenset({"role", "parts", "finish_reason"})
_REASON_BY_SCOPE = {
    "com.anthropic.sdk": ANTHROPIC_SDK_SPAN,
    "azure.": NO_CONTENT_AZURE,
    "openlit": NO_CONTENT_OPENLIT,
    "pydantic-ai": NO_CONTENT_PYDANTIC_AI,
    "gen_ai": NO_CONTENT_VERCEL,
    "opentelemetry.instrumentation.openai.v": NO_CONTENT_TRACELOOP,
    "opentelemetry.instrumentation.anthropic": NO_CONTENT_TRACELOOP,
}


def _is_model_call(span: Span) -> bool:
    operation = span.attributes.get("gen_ai.operation.name")
    if "gen_ai.output.messages" in span.attributes:
        return operation is None or operation in _OPERATIONS
    # Other log records, such as evaluation results, name the operation too.
    return operation in _OPERATIONS and (not span.is_log or span.name == DETAILS_EVENT)


def is_call_with_event(span: Span, answer_event: str) -> bool:
    """For the older conventions. Agents, their loops and tools have the same events."""
    operation = span.attributes.get("gen_ai.operation.name")
    if operation in _OPERATIONS:
        return not span.is_log
    if not (span.events and any(name == answer_event for name, _ in span.events)):
        return False
    if operation is None:
        return "gen_ai.request.model" in span.attributes
    return str(operation).endswith("completions")  # Semantic Kernel's names


def _read(span: Span) -> Content | None:
    attributes = span.attributes
    answers = json_list(attributes.get("gen_ai.output.messages"))
    one = answers[0] if answers and len(answers) == 1 else {}
    is_plain = one.get("role") == "assistant" and _PLAIN_KEYS.issuperset(one)
    if is_plain and (text := lone_text(one.get("parts"))) is not None:
        said = message("assistant", text, finish_reason=one.get("finish_reason"))
        return Content(lambda: _prompt(span), said)
    if answers is None and not (_refused_without_words(span) and _prompts(span)):
        return None
    answers = models_own(answers or [])
    if _was_emptied(answers, span):
        return None
    if len(answers) > 1 and _is_one_turn(attributes) and all("parts" in each for each in answers):
        reason = next(filter(None, (each.get("finish_reason") for each in reversed(answers))), None)
        answers = [{"parts": _parts(answers), "finish_reason": reason}]
    return Content(lambda: _prompt(span), reply(plain(answers, "parts")))


def _prompts(span: Span) -> list[Json]:
    with suppress(BadSpan):  # a long conversation is the first thing to be cut short
        return json_list(span.with_prompt().get("gen_ai.input.messages")) or []
    return []


def _prompt(span: Span) -> Prompt:
    attributes, prompts = span.attributes, _prompts(span)
    # pydantic-ai offers the tools that hand over an answer apart from the others.
    parameters = mapping(attributes.get("model_request_parameters"))
    tools = objects(parameters.get("function_tools")) + objects(parameters.get("output_tools"))
    return Prompt(
        _instructions(attributes) + plain(prompts, "parts") if prompts else None,
        tools or unwrap(attributes.get("gen_ai.tool.definitions")),
    )


def _refused_without_words(span: Span) -> bool:
    """Traceloop then writes no output at all. It has one switch for prompts and answers."""
    finishes = span.attributes.get("gen_ai.response.finish_reasons")
    return (
        _without_content(span) == NO_CONTENT_TRACELOOP
        and isinstance(finishes, list)
        and any(read_message({}, finish).refused for finish in finishes)
    )


def _was_emptied(answers: list[Json], span: Span) -> bool:
    """With content off, pydantic-ai keeps the parts and empties them."""
    kinds = set(map(kind_of, _parts(answers)))
    if "text" in kinds or ("call" in kinds and not _is_hollow(answers)):
        return _is_hollow(answers)
    # A tool may take no arguments, so only the prompt can tell.
    return _is_hollow(_prompts(span) + answers)


def _is_hollow(messages: list[Json]) -> bool:
    parts = [part for part in _parts(messages) if kind_of(part) in ("text", "call")]
    return bool(parts) and all(
        part.keys().isdisjoint(("content", "text", "arguments")) for part in parts
    )


def _parts(messages: list[Json]) -> list[Json]:
    return [part for each in messages for part in objects(each.get("parts"))]


def _is_one_turn(attributes: Json) -> bool:
    """The Responses API has no choices: its items arrive as a message each."""
    response_id = attributes.get("gen_ai.response.id")
    return attributes.get("openai.api.type") == "responses" or str(response_id).startswith("resp_")


def _instructions(attributes: Json) -> list[Json]:
    given = attributes.get("gen_ai.system_instructions")
    with suppress(BadSpan):
        given = json_list(given)
    return from_parts("system", given) if given else []


def _without_content(span: Span) -> str:
    matches = (reason for scope, reason in _REASON_BY_SCOPE.items() if span.scope.startswith(scope))
    return next(matches, NO_CONTENT_OTEL)


CONVENTION = Convention(
    is_model_call=_is_model_call,
    read=_read,
    without_content=_without_content,
    advice={
        ANTHROPIC_SDK_SPAN: (
            "the Anthropic SDK's own spans never hold content; add an instrumentation that does, "
            "such as opentelemetry-instrumentation-genai-anthropic with "
            "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only"
        ),
        NO_CONTENT_AZURE: "set AZURE_TRACING_GEN_AI_CONTENT_RECORDING_ENABLED=true",
        NO_CONTENT_OPENLIT: "use openlit.init(capture_message_content=True)",
        NO_CONTENT_OTEL: (
            "set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only and "
            "OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental; "
            "if content is sent as log events instead, read the logs too"
        ),
        NO_CONTENT_PYDANTIC_AI: "use InstrumentationSettings(include_content=True)",
    },
    twins=(NO_CONTENT_OTEL, ANTHROPIC_SDK_SPAN),
    kinds={"gen_ai.operation.name": UNLESS_OTHER_KIND},
    fields={
        "model": ("gen_ai.response.model",),
        "requested_model": ("gen_ai.request.model",),
        "response_id": ("gen_ai.response.id",),
        "finish_reason": ("gen_ai.response.finish_reasons",),
        "input_tokens": ("gen_ai.usage.input_tokens",),
        "output_tokens": ("gen_ai.usage.output_tokens",),
        "total_tokens": ("gen_ai.usage.total_tokens",),
        "session_id": ("session.id", "gen_ai.conversation.id"),
        "user_id": ("user.id", "enduser.id"),
        "step_input": ("gen_ai.tool.call.arguments", "gen_ai.input.messages"),
        "step_output": ("gen_ai.tool.call.result", "gen_ai.output.messages"),
        "tool_name": ("gen_ai.tool.name",),
    },
    content=(
        *("gen_ai.input.messages", "gen_ai.output.messages", "gen_ai.system_instructions"),
        *("gen_ai.tool.definitions", "model_request_parameters", "logfire.json_schema"),
    ),
    prompt=("gen_ai.input.messages",),
)
