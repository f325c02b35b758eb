"""Turns the config's nodes into dataclasses, by the types of their fields."""

import difflib
import math
from collections.abc import Callable, Collection
from dataclasses import MISSING, dataclass, fields, is_dataclass
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import structlog

from evalstream.evaluators.answer.fields import Field
from evalstream.evaluators.builtin import CHECKS
from evalstream.evaluators.chain import Step, StepOptions
from evalstream.evaluators.chain.conditions import BOOLEANS, Condition, parse_condition
from evalstream.evaluators.contracts.table import CONTRACTS
from evalstream.evaluators.evaluator import ConfigFolder, Evaluator, OtherKeys
from evalstream.evaluators.judges import JUDGES
from evalstream.worker.config.document import Node
from evalstream.worker.config.model import Disabled
from evalstream.worker.scoring.event_conditions import EventCondition

T = TypeVar("T")

log = structlog.get_logger()

EVALUATORS: dict[str, type[Evaluator]] = {**CHECKS, **CONTRACTS, **JUDGES}

_STEP_KEYS = tuple(key.name for key in fields(StepOptions))
# `evalstream.score` reads its config at every call, and these are slow to work out.
_type_hints = cache(get_type_hints)


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError
    return number


_SCALARS: dict[Any, tuple[str, Callable[[str], Any]]] = {
    int: ("a whole number", int),
    float: ("a number", _finite),
    bool: ("true or false", lambda text: BOOLEANS[text.lower()]),
    str: ("text", str),
}


@dataclass
class Keys:
    """The config keys that a dataclass stands for."""

    types: dict[str, Any]
    required: list[str]
    other_names: dict[str, str]  # each with the key that it stands for
    # The fields that are filled in, not written.
    folder: str | None
    others: str | None

    @classmethod
    def of(cls, options: Any) -> "Keys":
        hints = _type_hints(options)
        given = [each for each in fields(options) if each.init]
        filled = {
            hints[f.name]: f.name for f in given if hints[f.name] in (ConfigFolder, OtherKeys)
        }
        written = [each for each in given if each.name not in filled.values()]
        return cls(
            types={each.name: hints[each.name] for each in written},
            required=[f.name for f in written if f.default is f.default_factory is MISSING],
            other_names=getattr(options, "other_names", {}),
            folder=filled.get(ConfigFolder),
            others=filled.get(OtherKeys),
        )


def read(node: Node, kind: Any) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if kind == Step | Disabled:
        return _read_evaluator(node)
    if origin in (Union, UnionType):
        return _read_union(node, [each for each in arguments if each is not NoneType])
    if origin is list:
        return [read(item, arguments[0]) for item in node.items()]
    if origin is dict:
        return {key: read(value, arguments[1]) for key, value in node.entries().items()}
    if kind is Any:
        return node.tree(typed=True)
    if kind is Path:
        return (node.file.parent / node.text()).absolute()
    with node.blamed():
        if kind is Condition:
            return parse_condition(node.tree(typed=False))
        if kind is EventCondition:  # an empty one chooses everything
            tree = node.tree(typed=False)
            return None if tree == {} else EventCondition.parse(tree)
        if kind is Field:
            return Field.parse(node.text())
    if isinstance(kind, type) and is_dataclass(kind):
        return _build(kind, node, node.entries())
    return _read_scalar(node, [kind])


def suggestion(given: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(given.lower(), known, n=1)
    return f"did you mean {close[0]}?" if close else f"expected one of: {', '.join(known)}"


def _read_union(node: Node, kinds: list[Any]) -> Any:
    """The node's shape picks the member: a list, a mapping or a single value."""
    lists = [kind for kind in kinds if get_origin(kind) is list]
    mappings = [kind for kind in kinds if get_origin(kind) is dict or is_dataclass(kind)]
    fitting = lists if node.is_list else mappings if node.is_mapping else []
    scalars = [kind for kind in kinds if kind in _SCALARS or get_origin(kind) is Literal]
    if fitting or not scalars:
        return read(node, (fitting or kinds)[0])
    return _read_scalar(node, scalars)


def _read_scalar(node: Node, kinds: list[Any]) -> Any:
    text = node.text()
    expected: list[str] = []
    for kind in kinds:
        if get_origin(kind) is Literal:
            if text in get_args(kind):
                return text
            expected.extend(get_args(kind))
            continue
        description, convert = _SCALARS[kind]
        try:
            return convert(text)
        except (ValueError, KeyError):
            expected.append(description)
    raise node.error(f"expected {' or '.join(expected)}, not {text!r}")


def _build(cls: type[T], node: Node, entries: dict[str, Node], also: Collection[str] = ()) -> T:
    """`also` names keys that the caller has read already, for the sake of error messages."""
    keys = Keys.of(cls)
    known = [*keys.types, *also]
    values: dict[str, Any] = {}
    others: dict[str, Any] = {}
    for written, child in entries.items():
        key = keys.other_names.get(written, written)
        if key in values:
            raise child.error(f"{key} is given twice, under different names")
        if key in keys.types:
            # An empty `when` is refused: unset, it would match everything.
            if not child.is_null or key == "when":
                values[key] = read(child, keys.types[key])
        elif keys.others:
            others[key] = read(child, Any)
            # Not refused: a program's own `fields` cannot be told from a misspelt `field`.
            if meant := difflib.get_close_matches(key, known, n=1, cutoff=0.8):
                doubt = child.error(f"did you mean {meant[0]}? If not, put it under config")
                log.warning("a key goes to the program, but resembles an option", reason=str(doubt))
        else:
            raise child.error(f"unknown key; {suggestion(key, known)}")
    if missing := [key for key in keys.required if key not in values]:
        raise node.error(f"the key {missing[0]} is required")
    if keys.others:
        values[keys.others] = others
    if keys.folder:
        values[keys.folder] = node.file.parent.absolute()
    with node.blamed():
        return cls(**values)


def class_of(kind: str, keys: Collection[str]) -> type[Evaluator]:
    """AgentV writes a rubric as an `llm_judge` that has `rubrics`."""
    cls = EVALUATORS[kind]
    return JUDGES["rubric"] if cls is JUDGES["llm_judge"] and "rubrics" in keys else cls


def _read_evaluator(node: Node) -> Step | Disabled:
    if node.is_list:
        raise node.error("expected a mapping such as {type: pii}")
    # `- pii` is short for `- {type: pii}`.
    entries = node.entries() if node.is_mapping else {"type": node}
    kind_node, enabled_node = entries.pop("type", None), entries.pop("enabled", None)
    enabled = enabled_node is None or read(enabled_node, bool)
    common = {key: entries.pop(key) for key in _STEP_KEYS if key in entries}
    step_options = _build(StepOptions, node, common)
    if not enabled and step_options.name:
        return Disabled(step_options.name)
    kinds = list(EVALUATORS)
    if kind_node is None:
        raise node.error(f"the key type is required; it is one of: {', '.join(kinds)}")
    kind = kind_node.text()
    if kind not in kinds:
        raise kind_node.error(f"no evaluator has the type {kind!r}; {suggestion(kind, kinds)}")
    if not (enabled or entries or step_options.field):
        return Disabled(kind)
    also = ("type", "enabled", *_STEP_KEYS)
    step = Step(kind, _build(class_of(kind, entries), node, entries, also), step_options)
    return step if enabled else Disabled(step.name)
