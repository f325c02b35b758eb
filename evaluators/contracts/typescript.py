"""`type: typescript`: Langfuse's `evaluate(ctx)` in TypeScript or JavaScript."""

import re
from dataclasses import dataclass, is_dataclass
from functools import cache
from typing import Any

import msgspec

from evalstream.evaluators.contracts.langfuse import LangfuseEvaluator, context_of, scores_of
from evalstream.evaluators.hosts.node import Node, read_script
from evalstream.evaluators.hosts.source import Source
from evalstream.evaluators.hosts.supervisor import Runtime
from evalstream.evaluators.observation import Observation


@dataclass(kw_only=True)
class TypeScriptEvaluator(LangfuseEvaluator):
    plain_fields = None  # only Python files share a host

    def read_source(self) -> Source:
        return read_script(self.path)

    def runtime(self) -> Runtime:
        return Node(self.source, self.function_name, self, scores_of)

    def payload(self, observation: Observation) -> dict[str, Any]:
        context = _in_camel_case(context_of(super().payload(observation)))
        return {key: part for key, part in context.items() if part is not None}

    def pack(self, payload: object) -> bytes:
        return msgspec.json.encode(payload)


def _in_camel_case(value: Any) -> Any:
    """Renames the context's own fields, and no key of the event's."""
    if is_dataclass(value):
        return {_camel(name): _in_camel_case(part) for name, part in vars(value).items()}
    return list(map(_in_camel_case, value)) if type(value) is list else value


@cache
def _camel(name: str) -> str:
    return re.sub("_(.)", lambda match: match[1].upper(), name)
