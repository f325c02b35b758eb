"""Which Python files may share a process, because nothing in their scores could show it.

Such a file only computes. It changes nothing that outlasts a call, not even its argument, so it can
disturb no other file and can be loaded afresh at any time. It cannot catch a MemoryError, so a
neighbour's use of memory is never taken for a score. Whatever is not listed here is refused.
"""

import ast
import builtins
import json
import math
import re
import string
import unicodedata
from collections.abc import Iterable, Iterator, Set
from types import MappingProxyType

from evalstream.evaluators.hosts.source import parse


def _names(text: str) -> set[str]:
    return set(text.split())


_MODULES = _names("__future__ collections difflib json math re string typing unicodedata")
# None of these changes its object, or leads to an object that has other ways to be changed.
_READ_ONLY = (str, bytes, int, float, tuple, frozenset, MappingProxyType, re.Pattern, re.Match)
_ATTRIBUTES = {
    *(name for each in (*_READ_ONLY, math, unicodedata) for name in dir(each)),
    *(name for module in (json, re, string) for name in module.__all__),
    *_names("annotations Any Dict List Optional Tuple Union"),
    *_names("Counter most_common SequenceMatcher ratio"),
}
_REFUSED_NAMES = {*dir(builtins), "dataclass"} - _names("""
    abs all any bool bytes chr dict divmod enumerate filter float format frozenset int isinstance
    iter len list map max min next ord pow print range repr reversed round set sorted str sum tuple
    zip AttributeError IndexError KeyError OverflowError RuntimeError TypeError ValueError
    ZeroDivisionError
""")
# The only calls that may run while the file loads. None gives an iterator.
_CONTAINERS = _names("Counter dict frozenset list set tuple")
_CONSTANT_METHODS = _names("compile escape join lower split")
_FOR_DATACLASSES = _names("dataclass field")  # Langfuse's guide pastes its classes into each file

_NEW_VALUES = (
    *(ast.Constant, ast.JoinedStr, ast.List, ast.Set, ast.Dict),
    *(ast.ListComp, ast.SetComp, ast.DictComp),
)
_DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef)
_TOP_LEVEL = (*_DEFINITIONS, ast.Assign, ast.AnnAssign, ast.Expr)
_STATEMENTS = (
    *_TOP_LEVEL,
    *(ast.AugAssign, ast.Return, ast.If, ast.For, ast.While, ast.Break, ast.Continue, ast.Pass),
    *(ast.Try, ast.Raise, ast.Assert),
)


def is_self_contained(text: str, injected: Set[str], fields: Set[str]) -> bool:
    """The contract gives the file the `injected` classes, and objects that have these `fields`."""
    tree = parse(text)
    nodes, outside = list(ast.walk(tree)), list(_outside_functions(tree))
    local = _holding_new_values(nodes) - {*_bound(outside), *injected, *dir(builtins)}
    excused = set(_excused_names(tree))
    return (
        all(map(_makes_only_constants, outside))
        and _CONTAINERS.isdisjoint(_defined(nodes))
        and (_CONSTANT_METHODS | _FOR_DATACLASSES).isdisjoint(_defined(outside))
        and all(_is_harmless(node, local, fields) for node in nodes if node not in excused)
    )


def _makes_only_constants(node: ast.AST) -> bool:
    """An iterator or a closure that was made while loading would keep state between calls."""
    match node:
        case ast.Call(ast.Attribute(attr=method)):
            return method in _CONSTANT_METHODS
        case ast.Call(ast.Name("field")):
            return True
        case ast.Call():
            return _is_new_value(node)
        case ast.stmt():
            return isinstance(node, _TOP_LEVEL)
    return not isinstance(node, ast.GeneratorExp)


def _is_harmless(node: ast.AST, local: Set[str], fields: Set[str]) -> bool:
    """`local` names hold only what the present call has made, and so may be changed."""

    def is_local(value: ast.expr) -> bool:
        return isinstance(value, ast.Name) and value.id in local

    match node:
        case ast.Import(names):
            return all(each.name in _MODULES and not each.asname for each in names)
        case ast.ImportFrom("dataclasses", names, 0):
            return all(each.name in _FOR_DATACLASSES and not each.asname for each in names)
        case ast.ImportFrom(module, names, level):
            known = all(_is_known(each.name) and not each.asname for each in names)
            return known and module in _MODULES and not level
        case ast.Name(name):
            return name not in _REFUSED_NAMES and not name.startswith("__")
        case ast.Attribute(value, name, ast.Load()):
            return _is_known(name) or name in fields or (is_local(value) and name[0] != "_")
        case ast.Subscript(value, _, ast.Store()) | ast.AugAssign(value):
            return is_local(value)
        case ast.FunctionDef(name, decorator_list=decorators):
            return not decorators and not name.startswith("__")
        case ast.ClassDef(name, bases, keywords, _, decorators):
            plain = list(map(ast.unparse, decorators)) == ["dataclass"] and not (bases or keywords)
            return plain and not name.startswith("__")
        case ast.Try(handlers=handlers, finalbody=finally_block):
            return not finally_block and all(handler.type for handler in handlers)
        case ast.stmt():
            return isinstance(node, _STATEMENTS)
    return not isinstance(node, ast.Attribute | ast.Yield | ast.YieldFrom)


def _is_known(attribute: str) -> bool:
    return attribute in _ATTRIBUTES and not attribute.startswith("_")


def _is_new_value(value: ast.expr | None) -> bool:
    if isinstance(value, ast.Call):
        return isinstance(value.func, ast.Name) and value.func.id in _CONTAINERS
    return isinstance(value, _NEW_VALUES)


def _holding_new_values(nodes: list[ast.AST]) -> set[str]:
    """The names that, wherever the file binds them, get a value that is made on the spot."""
    targets: set[ast.AST] = set()
    for node in nodes:
        match node:
            case ast.Assign([ast.Name() as name], value) | ast.AnnAssign(name, _, value):
                targets.update([name] if _is_new_value(value) else [])
            case ast.AugAssign(name):
                targets.add(name)
    return _bound(targets) - _bound(node for node in nodes if node not in targets)


def _bound(nodes: Iterable[ast.AST]) -> set[str]:
    names = set()
    for node in nodes:
        match node:
            case (
                ast.Name(name, ast.Store())
                | ast.arg(name)
                | ast.alias(name)
                | ast.FunctionDef(name)
                | ast.ClassDef(name)
                | ast.ExceptHandler(name=str(name))
            ):
                names.add(name)
    return names


def _defined(nodes: list[ast.AST]) -> set[str]:
    return _bound(node for node in nodes if not isinstance(node, ast.alias))


def _excused_names(tree: ast.Module) -> Iterator[ast.AST]:
    """A class's `@dataclass`, and a function's own variables, such as one called `input`."""
    for statement in tree.body:
        match statement:
            case ast.ClassDef(decorator_list=[ast.Name("dataclass") as decorator]):
                yield decorator
            case ast.FunctionDef(_, arguments, body):
                targets = (line.targets[0] for line in body if isinstance(line, ast.Assign))
                own = _bound([*arguments.args, *targets]) - {"dataclass"}
                inside = (node for line in body for node in ast.walk(line))
                yield from (
                    node for node in inside if isinstance(node, ast.Name) and node.id in own
                )


def _outside_functions(tree: ast.Module) -> Iterator[ast.AST]:
    """What runs while the file loads, which includes the defaults of arguments."""
    for statement in tree.body:
        yield statement
        body = statement.body if isinstance(statement, ast.FunctionDef) else []
        for part in ast.iter_child_nodes(statement):
            if part not in body:
                yield from ast.walk(part)
