"""A user's Python file: read once, so that the code that runs is the code that was versioned."""

import ast
import contextlib
import hashlib
import inspect
import linecache
import os
import re
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import decode_source
from pathlib import Path
from types import CoroutineType, ModuleType
from typing import Any

from evalstream.evaluators.evaluator import SetupError


@dataclass(frozen=True)
class Source:
    path: Path
    text: str
    digest: str  # of the text, and of the modules beside it that it imports
    wording: str  # the strings and names in all of those, a line each

    @classmethod
    def read(cls, path: Path) -> "Source":
        """Raises ValueError, with the file and line."""
        try:
            text = decode_source(path.read_bytes())
            tree = parse(text)
        except OSError as error:
            raise ValueError(f"cannot read {path}: {error.strerror}") from None
        except SyntaxError as error:
            raise ValueError(f"{path}:{error.lineno or 1}: SyntaxError: {error.msg}") from None
        except ValueError:
            raise ValueError(f"{path}: not a Python file in UTF-8") from None
        digest = hashlib.sha256(text.encode())
        wording = set(_wording(tree))
        for sibling in _siblings(tree, path.parent, seen={path}):
            digest.update(sibling)
            with contextlib.suppress(SyntaxError, ValueError):
                wording.update(_wording(parse(sibling)))
        return cls(path, text, digest.hexdigest(), "\n".join(wording))


def spells_out(wording: str, text: str) -> bool:
    """Whether the text stands there as whole words, or joins such texts as `has_refund` does."""

    def has(part: str) -> bool:
        whole = rf"(?<![^\W_]){re.escape(part)}(?![^\W_])"
        return part in wording and re.search(whole, wording) is not None

    return has(text) or all(has(part) for part in re.split(", |[_.:/-]", text) if part)


def _wording(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        match node:
            case ast.Constant(str(text)) | ast.keyword(str(text)) | ast.FunctionDef(text):
                yield text
            case ast.Name(name, ast.Store()):
                yield from (name, name.lower())  # as an enum's member may be returned


def parse(text: str | bytes) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):  # they would land among the JSON logs
        return ast.parse(text)


def _siblings(tree: ast.Module, folder: Path, seen: set[Path]) -> Iterator[bytes]:
    """The contents of the modules and packages in `folder` that are imported, however deeply."""
    for name in _imported_names(tree):
        package = folder if name == folder.name and not (folder / name).is_dir() else folder / name
        for path in [folder / f"{name}.py", *sorted(package.rglob("*.py"))]:
            if path not in seen:
                seen.add(path)
                try:
                    yield (content := path.read_bytes())
                    yield from _siblings(parse(content), folder, seen)
                except (OSError, SyntaxError, ValueError):
                    continue  # a library, or an error that the import itself will report


def _imported_names(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]


Function = Callable[[Any], Any]
Code = str | ast.Module

_MODULE_NAME = "__evaluator__"


def load_function(source: Source, code: Code, name: str, injected: dict[str, Any]) -> Function:
    """The file's function of this name, made synchronous. Raises SetupError."""
    function = getattr(_run_file(source, code, injected), name, None)
    if not callable(function):
        raise SetupError(f"{source.path}: there is no function called {name}")
    try:
        inspect.signature(function).bind(None)
    except TypeError:
        line = f":{function.__code__.co_firstlineno}" if inspect.isfunction(function) else ""
        raise SetupError(f"{source.path}{line}: {name} must take one argument") from None
    except ValueError:
        pass  # a compiled function need not have a signature

    def call(argument: Any) -> Any:
        result = function(argument)
        return _event_loop().run_until_complete(result) if type(result) is CoroutineType else result

    return call


def line_in(source: Source, error: BaseException) -> int | None:
    """The last line of the user's file that the error passed through."""
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_code.co_filename == str(source.path)]
    return lines[-1] if lines else None


def users_traceback(source: Source, error: BaseException) -> str:
    """Without the host's own frames above the user's."""
    entry = error.__traceback__
    while entry and entry.tb_frame.f_code.co_filename != str(source.path):
        entry = entry.tb_next
    return "".join(traceback.format_exception(type(error), error, entry or error.__traceback__))


@dataclass
class _OwnFolder:
    """Lets `evaluators/tone.py` import `evaluators.common`, and nothing else from further up."""

    folder: Path

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        is_own = name == self.folder.name
        return PathFinder.find_spec(name, [str(self.folder.parent)]) if is_own else None


def move_in(source: Source) -> None:
    """Makes this process the file's own, before it is loaded. Raises SetupError."""
    # Last, so that an evaluator called `email.py` hides no library.
    sys.path.append(str(source.path.parent))
    sys.meta_path.append(_OwnFolder(source.path.parent))
    sys.argv = [str(source.path)]
    try:
        os.chdir(source.path.parent)
    except OSError as error:
        raise SetupError(f"{source.path}: cannot enter its folder: {error.strerror}") from None


def _run_file(source: Source, code: Code, injected: dict[str, Any]) -> ModuleType:
    filename = str(source.path)
    module = sys.modules[_MODULE_NAME] = ModuleType(_MODULE_NAME)
    vars(module).update(injected, __file__=filename)
    # The text that was versioned runs, and tracebacks quote it, whatever is on the disk by now.
    linecache.cache[filename] = (len(source.text), None, source.text.splitlines(True), filename)
    try:
        exec(compile(code, filename, "exec"), vars(module))
    except MemoryError:
        raise
    except BaseException as error:
        line = line_in(source, error)
        message = " ".join(str(error).split())
        place = f"{filename}:{line}" if line else filename
        raise SetupError(f"{place}: {type(error).__name__}: {message}") from None
    return module


@cache
def _event_loop() -> Any:
    import asyncio  # slow to import, and most evaluators never need it

    return asyncio.new_event_loop()
