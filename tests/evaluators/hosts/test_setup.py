"""Faults found before any event is scored, and what a version covers."""

import pytest

from evalstream.evaluators.evaluator import SetupError
from evalstream.evaluators.hosts import supervisor
from evalstream.worker.errors import ConfigError
from tests.evaluators.bench import Bench, brief, outcomes_of
from tests.support import evalstream

FINE = "def main(inputs): return True"


@pytest.mark.parametrize(
    ("source", "told"),
    [
        ("x = 1\ndef main(:", "g.py:2: SyntaxError"),
        ("x = 1\nraise ValueError('two\\nlines')", "g.py:2: ValueError: two lines"),
    ],
)
def test_check_names_the_file_and_line(bench, source, told):
    config = bench.config({"type": "grader", "path": bench.write("g.py", source)})
    run = evalstream("check", "--config", config)
    assert run.returncode == 2
    assert told in run.stderr
    assert run.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("source", "told"),
    [
        ("import no_such_library", "g.py:1: ModuleNotFoundError"),
        ("def evaluate(ctx): pass", "g.py: there is no function called main"),
        ("x = 1\ndef main(): pass", "g.py:2: main must take one argument"),
        ("import sys; sys.exit(0)", "g.py:1: SystemExit"),
        ("import os; os._exit(4)", "g.py: while loading, it exited with status 4"),
        ("x = bytearray(2**30)", "g.py: while loading, it needed more than memory_mb"),
    ],
)
def test_a_file_that_cannot_load(bench, source, told):
    with pytest.raises(SetupError, match=told):
        bench.outcomes({"type": "grader", "path": bench.write("g.py", source)}, [])


def test_loading_has_a_limit_of_its_own(bench, monkeypatch):
    path = bench.write("g.py", f"import time; time.sleep(1)\n{FINE}")
    grader = {"type": "grader", "path": path, "timeout_seconds": 0.5}
    assert brief(bench.outcomes(grader, ["a"])) == [True]
    monkeypatch.setattr(supervisor, "LOAD_SECONDS", 0.5)
    with pytest.raises(SetupError, match=r"still loading after 0\.5 seconds"):
        bench.outcomes(grader, [])


@pytest.mark.parametrize(
    ("entry", "told"),
    [
        ({"type": "python", "path": "gone.py"}, "cannot read .*gone.py"),
        ({"type": "python", "path": "g.py", "timeout_seconds": 0}, "must be above 0"),
        ({"type": "python", "path": "g.py", "memory_mb": 1}, "must be at least"),
        ({"type": "python", "path": "g.py", "env": {"A=B": "c"}}, "cannot be an environment"),
        ({"type": "grader", "path": "g.py", "output_type": "bool"}, "expected boolean or"),
        ({"type": "dataframe", "path": "g.py", "label_map": {"a": 1}}, "0, 1, 2"),
        ({"type": "code_judge"}, "either script or command"),
        ({"type": "code_judge", "script": "./gone.py"}, "cannot read .*gone.py"),
        ({"type": "code_judge", "script": "python gone.py"}, "cannot read .*gone.py"),
        ({"type": "code_judge", "script": "no-such-program x"}, "nor a program on the PATH"),
        ({"type": "code_judge", "script": "config.yaml"}, "no run bit"),
        ({"type": "code_judge", "script": "g.py", "cwd": "gone"}, "is not a folder"),
        ({"type": "code_judge", "script": "g.py", "target": True}, "no model proxy"),
    ],
)
def test_a_bad_option(bench, entry, told):
    bench.write("g.py", FINE)
    with pytest.raises(ConfigError, match=told):
        bench.chains(entry)


@pytest.mark.parametrize(
    ("kind", "key", "option"),
    [
        ("python", "path", {"env": {"STRICT": "1"}}),
        ("grader", "path", {"output_type": "text"}),
        ("dataframe", "path", {"label_map": {"a": 0}}),
        ("code_judge", "script", {"limit": 5}),
    ],
)
def test_a_version_covers_source_and_options_but_no_folder(tmp_path, kind, key, option):
    def version(folder, source="import shared", shared="x = 1", **options):
        bench = Bench(tmp_path / folder)
        bench.write("shared.py", shared)
        path = bench.folder / bench.write("e.py", source)
        return bench.version({"type": kind, key: str(path), **options})

    first = version("a")
    assert version("b") == version("b", timeout_seconds=9) == first
    changed = [version("a", "import shared, os"), version("a", shared=""), version("a", **option)]
    assert len({first, *changed}) == 4


def test_the_code_that_was_versioned_is_the_code_that_runs(bench):
    chains = bench.chains({"type": "grader", "path": bench.write("g.py", FINE)})
    bench.write("g.py", "def main(inputs): return False")
    chains.start()
    assert brief(outcomes_of(chains, ["a"])) == [True]
    chains.close()
