"""`evalstream score`."""

import gzip
import json
import subprocess
import sys

import pytest

from tests.support import EVALSTREAM, ROOT, evalstream, events_of

EVENTS = [{"id": "a", "output": "Olá\u2028mundo"}, {"id": "b", "output": ["x", {"y": "]"}]}]
A, B = (json.dumps(event, ensure_ascii=False) for event in EVENTS)
SAMPLE = ROOT / "examples/events.jsonl"


@pytest.fixture
def score(tmp_path):
    def run(content):
        (tmp_path / "f").write_bytes(content if isinstance(content, bytes) else content.encode())
        return evalstream("score", "f", cwd=tmp_path)

    return run


def ids(run):
    return [event["observation_id"] for event in events_of(run)]


@pytest.mark.parametrize(
    "content",
    [
        f"{A}\n{B}",
        f"\ufeff\r\n{A}\r\n  \r\n{B}\r\n\r\n",
        f"[{A}, {B}]",
        f"[{A},\n{B}]\n",
        f"\ufeff\n[\r\n{A},\r\n{B}\r\n]",
        json.dumps(EVENTS, indent=2),
        "\n".join(json.dumps(event, indent=4) for event in EVENTS),
    ],
)
def test_every_layout_of_a_file_gives_the_same_scores(score, content):
    run = score(content)
    assert (run.returncode, ids(run)) == (0, ["a", "b"])


@pytest.mark.parametrize("content", ["", "\n\n", "[]", "[\n]"])
def test_a_file_of_no_events_is_no_error(score, content):
    run = score(content)
    assert (run.returncode, run.stdout) == (0, "")


@pytest.mark.parametrize(
    ("content", "scored", "said"),
    [
        (f"{A}\n\nnot json\n{B}", "ab", "f:3: not JSON"),
        (f'{{"output":\n{A}\n{B}', "ab", "f:1: not JSON"),
        (f"[1]\n{A}\n{B}", "ab", "f:1: JSON, but not an object"),
        (f'{A}\n{{"answer": "x"}}\n{B}', "ab", "f:2: the event has no key 'output'"),
        (f"[\n{A},\n3,\n{B}]", "ab", "f:3: JSON, but not an object"),
        (f'[\n{A},\n{{"output": "cut', "a", "f:3: not JSON"),
        (f"[\n{A},\n{B}", "ab", "f:3: not JSON"),
        (f"{A}\n".encode() + b'{"output": "\xe9"}\n' + B.encode(), "ab", "f:2: not UTF-8"),
        (f"Reading, please wait\n{A}\n{B}", "ab", "f:1: not JSON"),
        pytest.param(
            f'{A}\n{{"output": "{"x" * 9**8}"}}\n{B}', "ab", "f:2: larger than", id="too large"
        ),
    ],
)
def test_unreadable_input_is_named_by_line_and_the_rest_is_scored(score, content, scored, said):
    run = score(content)
    assert (run.returncode, ids(run)) == (1, list(scored))
    assert said in run.stderr
    assert "Traceback" not in run.stderr


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (gzip.compress(f"{A}\n{B}\n".encode(), mtime=0), "is gzip; decompress it"),
        *(
            (f"{A}\n{B}\n".encode(encoding), "is UTF-16; save it as UTF-8")
            for encoding in ("utf-16", "utf-16-le", "utf-16-be")
        ),
        (b'id,output\n1,"Yes, today."\n2,No.\n', "looks like CSV; convert it to JSON Lines"),
        (b'\xef\xbb\xbf"id";"output"\r\n"1";"Yes."\r\n', "looks like CSV"),
        (b"\tinput\toutput\n0\tOpen?\tYes.\n", "looks like CSV"),
        ("Schlüssel (ms);output\n1;Ja.".encode(), "looks like CSV"),
    ],
    ids=["gzip", "utf-16", "utf-16-le", "utf-16-be", "commas", "semicolons", "tabs", "any names"],
)
def test_another_kind_of_file_is_refused_once_and_the_next_is_scored(tmp_path, content, said):
    (tmp_path / "f").write_bytes(content)
    run = evalstream("score", "f", SAMPLE, cwd=tmp_path)
    assert run.returncode == 1
    assert run.stderr.startswith(f"f: the file {said}")
    assert "4 scored, 1 unreadable" in run.stderr


def test_a_banner_with_commas_does_not_make_json_lines_csv(tmp_path):
    (tmp_path / "f").write_text(f"Export, all rows\nby us, today\n{A}\n{B}\n")
    assert "2 scored, 2 unreadable" in evalstream("score", "f", cwd=tmp_path).stderr


def test_a_missing_id_comes_from_the_position(score):
    assert ids(score('\n{"output": ""}\n{"output": ""}')) == ["f:2", "f:3"]
    assert ids(score('[{"output": ""}, {"output": ""},\n{"output": ""}]')) == [
        "f:1",
        "f:1#2",
        "f:2",
    ]


def test_several_scorers_keep_the_input_order(config_file):
    lines = "".join(f'{{"id": {n}, "output": "{"word " * (n % 300)}"}}\n' for n in range(8000))
    run = evalstream("score", "-c", config_file("processes: 3"), "-", SAMPLE, input=lines)
    assert ids(run) == [*map(str, range(8000)), "a1", "a2", "a3", "a4"]
    assert "8,004 scored, 0 unreadable" in run.stderr


def test_a_short_input_gets_the_same_scores_and_notes_without_scorers(config_file):
    alone = evalstream("score", "--explain", SAMPLE)
    pooled = evalstream("score", "--explain", "-c", config_file("processes: 1"), SAMPLE)
    assert ids(alone) == ["a1", "a2", "a3", "a4"]
    assert (alone.stdout, alone.stderr) == (pooled.stdout, pooled.stderr)


INTERRUPTED_IN_A_CHECK = """
import signal
from evalstream.evaluators.builtin.length import Length
from evalstream.worker.cli import main

signal.signal(signal.SIGINT, signal.default_int_handler)  # as at a terminal
Length.__call__ = lambda _, event: print(event.id) or signal.raise_signal(signal.SIGINT) or []
main()
"""


def test_ctrl_c_does_not_wait_for_the_rest_of_a_short_input():
    command = [sys.executable, "-c", INTERRUPTED_IN_A_CHECK, "score", SAMPLE]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (run.returncode, run.stdout, run.stderr.strip()) == (1, "a1\n", "Aborted!")


def test_a_pipe_is_answered_while_it_is_open():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([*EVALSTREAM, "score", "-"], **pipes) as process:
        print(A, file=process.stdin, flush=True)
        assert json.loads(process.stdout.readline())["observation_id"] == "a"


def test_a_reader_that_leaves_early_causes_no_traceback(tmp_path):
    (tmp_path / "f").write_text(f"{A}\n" * 20_000, encoding="utf-8")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*EVALSTREAM, "score", tmp_path / "f"], **pipes) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


def test_memory_does_not_grow_with_the_file(tmp_path):
    measure = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )

    def peak(lines):
        (tmp_path / "f").write_text((json.dumps({"output": "word " * 1000}) + "\n") * lines)
        command = [sys.executable, "-c", measure, *EVALSTREAM, "score", tmp_path / "f"]
        return int(subprocess.run(command, capture_output=True, check=True).stdout)

    assert peak(40_000) < 1.3 * peak(8_000)


@pytest.mark.parametrize(
    ("threshold", "code", "said"),
    [
        ("pii_detected <= 25%", 0, ""),
        ("pii_detected<0.25", 1, "it is 0.25"),
        ("refusal_detected=false >= 0.9", 1, "it is 0.6667"),
        ("pii_detected=True <= 0", 1, "it is 0.25"),
        ("pii_detected=yes <= 0", 1, "no such category"),
        ("answer_words > 5", 0, ""),
        ("helpfulness > 0.5", 1, "that `evaluators` lists its evaluator"),
        ("pii_detected", 2, "expected something like"),
        ("pii_detected < 1.2.3%", 2, "expected something like"),
    ],
)
def test_a_threshold_decides_the_exit_code(threshold, code, said):
    run = evalstream("score", "--require", threshold, SAMPLE)
    assert run.returncode == code
    assert said in run.stderr


@pytest.mark.parametrize(("category", "code"), [("fail", 1), ("failed", 1), ("unheard-of", 0)])
def test_a_misspelt_category_does_not_pass(config_file, category, code):
    config = config_file("evaluators: [{type: banned_terms, terms: [card]}]")
    run = evalstream("score", "-c", config, "--require", f"compliance_terms={category}<=0", SAMPLE)
    assert run.returncode == code


def test_output_that_cannot_be_written_is_one_line():
    with SAMPLE.open("rb") as read_only:
        command = [*EVALSTREAM, "score", SAMPLE]
        run = subprocess.run(command, stdout=read_only, stderr=subprocess.PIPE, encoding="utf-8")
    assert run.returncode == 1
    assert run.stderr.startswith("error: cannot write the scores")
    assert run.stderr.count("\n") == 1


def test_explain_says_why_and_cannot_drive_the_terminal():
    event = {"service": "\x1b[2J[bold]", "output": {"role": "assistant", "content": "Hi"}}
    sent = f"{json.dumps(event)}\n{SAMPLE.read_text(encoding='utf-8')}"
    run = evalstream("score", "--explain", "-", input=sent)
    assert "service \\x1b[2J[bold]," in run.stderr
    assert "answer: 'Hi'" in run.stderr
    assert "length: skipped, tool_call_only" in run.stderr
    assert "pii: pii_detected = True" in run.stderr
