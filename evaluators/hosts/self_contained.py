"""Which Python files may share a process, because nothing in their scores could show it.

Such a file only computes. It changes nothing that outlasts a call, not even its argument, so it can
disturb no other file and can be loaded afresh at any time. Whatever is not listed here is refused.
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

from evalstream.evaluators.answer.blocks import names
from evalstream.evaluators.hosts.source import parse

_MODULES = names("""
    __future__ collections collections.abc difflib json math re statistics string typing
    unicodedata urllib.parse
""")
# None of these changes its object, or leads to an object that has other ways to be changed.
_READ_ONLY = (str, bytes, int, float, tuple, frozenset, MappingProxyType, re.Pattern, re.Match)
_ATTRIBUTES = {
    *(name for each in (*_READ_ONLY, math, unicodedata) for name in dir(each) if name[0] != "_"),
    *(name for module in (json, re, string) for name in module.__all__),
    *names("annotations Any Callable Dict Iterable List Literal Mapping Optional Sequence Set"),
    *names("Tuple Union Counter most_common defaultdict SequenceMatcher ratio mean median stdev"),
    *names("parse urlparse scheme netloc hostname path query __name__ args msg lineno colno"),
}
_REFUSED_NAMES = {*dir(builtins), "dataclass"} - names("""
    abs all any bool bytes chr dict divmod enumerate filter float format frozenset hasattr int
    isinstance iter len list map max min next ord pow print range repr reversed round set sorted
    str sum tuple zip AssertionError AttributeError Exception IndexError KeyError LookupError
    OverflowError RecursionError RuntimeError StopIteration TypeError ValueError ZeroDivisionError
""")
# Each call of these makes a new value, which is no iterator.
_MAKERS = names("Counter defaultdict dict float frozenset int len list set sorted str tuple")
_MAKING_METHODS = names("compile copy escape findall join lower maketrans split splitlines strip")
_FOR_DATACLASSES = names("dataclass field")  # Langfuse's guide pastes its classes into each file

_NEW_VALUES = (
    *(ast.Constant, ast.JoinedStr, ast.BinOp, ast.List, ast.Set, ast.Dict),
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
    statements = [each for each in parse(text).body if not _runs_only_as_script(each)]
    outside = [node for each in statements for node in _outside_functions(each)]
    if _defined(outside) & (_MAKING_METHODS | _FOR_DATACLASSES) or not _make_constants(outside):
        return False
    lasting = {*injected, *dir(builtins), *(name for each in statements for name in _globals(each))}
    attributes = _ATTRIBUTES | fields
    for statement in statements:
        nodes = list(ast.walk(statement))
        is_function = isinstance(statement, ast.FunctionDef)
        local = _holding_new_values(nodes) - lasting if is_function else set()
        checked = set(nodes) - {*_own_names(statement), *_safe_callees(nodes, attributes)}
        if _defined(nodes) & {*_MAKERS, "map"}:
            return False
        if not all(_is_harmless(node, local, attributes) for node in checked):
            return False
    return True


def passing_on_memory_errors(text: str) -> ast.Module:
    """The file as a shared host runs it, so that a neighbour's use of memory is never a score."""
    tree = parse(text)
    for node in ast.walk(tree):
        if isinstance(node, ast.Try):
            caught = ast.Name("MemoryError", ast.Load())
            node.handlers.insert(0, ast.ExceptHandler(caught, None, [ast.Raise()]))
    return ast.fix_missing_locations(tree)


def _runs_only_as_script(statement: ast.stmt) -> bool:
    match statement:
        case ast.If(test, orelse=[]):
            return ast.unparse(test) == "__name__ == '__main__'"
    return False


def _make_constants(outside: list[ast.AST]) -> bool:
    """An iterator or a closure that was made while loading would keep state between calls."""
    calls = (node for node in outside if isinstance(node, ast.Call) and _is_new_value(node))
    used_up = {argument for call in calls for argument in call.args}

    def is_constant(node: ast.AST) -> bool:
        match node:
            case ast.Name("defaultdict"):  # it grows by being read
                return False
            case ast.Call(ast.Name("map"), [ast.Attribute(attr=method), _]):
                return method in _MAKING_METHODS and node in used_up
            case ast.GeneratorExp():
                return node in used_up
            case ast.Call(ast.Name("field")):
                return True
            case ast.Call():
                return _is_new_value(node)
        return isinstance(node, _TOP_LEVEL) or not isinstance(node, ast.stmt)

    return all(map(is_constant, outside))


def _is_harmless(node: ast.AST, local: Set[str], attributes: Set[str]) -> bool:
    """`local` names hold only what the present call has made, and so may be changed."""

    def is_local(value: ast.expr) -> bool:
        return isinstance(value, ast.Name) and value.id in local

    match node:
        case ast.Import(aliases):
            return all(each.name in _MODULES and not each.asname for each in aliases)
        case ast.ImportFrom("dataclasses", aliases, 0):
            return all(each.name in _FOR_DATACLASSES and not each.asname for each in aliases)
        case ast.ImportFrom(module, aliases, level):
            known = all(each.name in _ATTRIBUTES and not each.asname for each in aliases)
            return known and module in _MODULES and not level
        case ast.Name(name, context):
            is_refused = name in _REFUSED_NAMES and isinstance(context, ast.Load)
            return not (is_refused or name.startswith("__"))
        case ast.Attribute(value, name, ast.Load()):
            return name in attributes or (is_local(value) and name[0] != "_")
        case ast.AugAssign(_, ast.Add() | ast.Sub(), ast.Constant(int() | float())):
            return True  # only a number allows it, and none changes in place
        case ast.Subscript(value, _, ast.Store()) | ast.AugAssign(value):
            return is_local(value)
        case ast.FunctionDef(name, decorator_list=decorators):
            return not decorators and not name.startswith("__")
        case ast.ClassDef(name, bases, keywords, _, decorators):
            plain = list(map(ast.unparse, decorators)) == ["dataclass"] and not (bases or keywords)
            return plain and not name.startswith("__")
        case ast.Try(finalbody=finally_block):
            return not finally_block  # a `return` there would drop a MemoryError
        case ast.stmt():
            return isinstance(node, _STATEMENTS)
    return not isinstance(node, ast.Attribute | ast.Yield | ast.YieldFrom)


def _is_new_value(value: ast.expr | None) -> bool:
    match value:
        case ast.Call(ast.Name(name)):
            return name in _MAKERS
        case ast.Call(ast.Attribute(attr=method)):
            return method in _MAKING_METHODS
    return isinstance(value, _NEW_VALUES)


def _holding_new_values(nodes: list[ast.AST]) -> set[str]:
    """The names that, wherever they are bound, get a value that is made on the spot."""
    targets: set[ast.AST] = set()
    for node in nodes:
        match node:
            case ast.Assign([ast.Name() as name], value) | ast.AnnAssign(name, _, value):
                targets.update([name] if _is_new_value(value) else [])
            case ast.AugAssign(name):
                targets.add(name)
    return _bound(targets) - _bound(node for node in nodes if node not in targets)


def _bound(nodes: Iterable[ast.AST]) -> set[str]:
    bound = set()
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
                bound.add(name)
    return bound


def _defined(nodes: list[ast.AST]) -> set[str]:
    return _bound(node for node in nodes if not isinstance(node, ast.alias))


def _globals(statement: ast.stmt) -> set[str]:
    """No function sees the names of a class's fields."""
    is_class = isinstance(statement, ast.ClassDef)
    return _bound([statement] if is_class else _outside_functions(statement))


def _own_names(statement: ast.stmt) -> Iterator[ast.AST]:
    """A class's `@dataclass`, and a function's own variables, such as one called `input`."""
    match statement:
        case ast.ClassDef(decorator_list=[ast.Name("dataclass") as decorator]):
            yield decorator
        case ast.FunctionDef(_, arguments, body):
            targets = (line.targets[0] for line in body if isinstance(line, ast.Assign))
            own = _bound([*arguments.args, *targets]) - {"dataclass"}
            inside = (node for line in body for node in ast.walk(line))
            yield from (node for node in inside if isinstance(node, ast.Name) and node.id in own)


def _safe_callees(nodes: list[ast.AST], attributes: Set[str]) -> Iterator[ast.AST]:
    """Built-in functions that are harmless with these arguments, though not with others."""
    for node in nodes:
        match node:
            case ast.Call(ast.Name("type") as callee, [_]):
                yield callee
            case ast.Call(ast.Name("getattr") as callee, [_, ast.Constant(name), *_]):
                yield from [callee] if name in attributes else []


def _outside_functions(statement: ast.stmt) -> Iterator[ast.AST]:
    """What runs while the file loads, which includes the defaults of arguments."""
    yield statement
    body = statement.body if isinstance(statement, ast.FunctionDef) else []
    for part in ast.iter_child_nodes(statement):
        if part not in body:
            yield from (node for node in ast.walk(part) if not isinstance(node, ast.arg))
