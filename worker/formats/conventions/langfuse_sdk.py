"""The spans of Langfuse's SDKs. Its API and exports write inputs and outputs the same way."""

from typing import Any

from evalstream.evaluators.answer import conversation
from evalstream.evaluators.text import jsontext
from evalstream.worker.formats.conventions.convention import Content, Convention, Prompt, Span
from evalstream.worker.formats.loose import mapping, unwrap_long

NO_CONTENT_LANGFUSE = "no_content_langfuse"


def read_value(value: Any) -> Any:
    """A string is written as it is, and anything else as JSON."""
    if isinstance(value, str) and value.startswith('"'):
        return _parsed(value)
    return unwrap_long(value)


def read_prompt(value: Any) -> Any:
    """For a decorated function, the argument that is the conversation, or else its only one."""
    prompt = read_value(value)
    if not isinstance(prompt, dict) or prompt.keys() != {"args", "kwargs"}:
        return prompt
    positional = prompt["args"] if isinstance(prompt["args"], list) else []
    arguments = [*positional, *mapping(prompt["kwargs"]).values()]
    return next(filter(conversation, arguments), arguments[0] if len(arguments) == 1 else prompt)


def _parsed(value: Any) -> Any:
    try:
        return jsontext.parse(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value


def _read(span: Span) -> Content | None:
    output = read_value(span.attributes.get("langfuse.observation.output"))
    if output is None:
        return None
    return Content(
        lambda: Prompt(read_prompt(span.attributes.get("langfuse.observation.input"))), output
    )


CONVENTION = Convention(
    is_model_call=lambda span: span.attributes.get("langfuse.observation.type") == "generation",
    read=_read,
    without_content=lambda _: NO_CONTENT_LANGFUSE,
    advice={
        NO_CONTENT_LANGFUSE: (
            "leave capture_output and LANGFUSE_OBSERVE_DECORATOR_IO_CAPTURE_ENABLED on, give each "
            "generation its output, and include the io fields in API requests and exports"
        ),
    },
    kinds={"langfuse.observation.type": "generation"},
    fields={
        "model": ("langfuse.observation.model.name",),
        "finish_reason": ("langfuse.observation.metadata.finish_reason",),
        "usage": ("langfuse.observation.usage_details",),
        "session_id": ("langfuse.session.id",),
        "user_id": ("langfuse.user.id",),
        "environment": ("langfuse.environment",),
        "tags": ("langfuse.trace.tags",),
        "expected_output": ("langfuse.experiment.item.expected_output",),
        "step_input": ("langfuse.observation.input",),
        "step_output": ("langfuse.observation.output",),
    },
    content=(
        *("langfuse.observation.input", "langfuse.observation.output"),
        *("langfuse.trace.input", "langfuse.trace.output", "langfuse.internal."),
    ),
    metadata=("langfuse.trace.metadata", "langfuse.observation.metadata"),
    read_metadata=_parsed,
)
