"""Passes over figures that are nothing without a label, so that a table costs little."""

import re
from collections.abc import Iterator

from evalstream.evaluators.builtin.pii.surroundings import Span

_PLAIN_FIGURES = re.compile(
    rb"""(?:[^0-9]*+(?<![+(A-Za-z])(?<!\+\ )(?:
        (?:[1-9][0-9]{0,12}+|0)(?:
            (?=\ \||\n)
          | (?:\.[0-9]++|(?:,[0-9]{3}(?![0-9]))++|-[01][0-9]-[0-3][0-9](?![0-9]))?+
            (?![-./]?[0-9]|\ [-/]?\ ?[0-9]++(?!\.)|[0-9A-Fa-f]{0,3}:[:0-9A-Fa-f])
        )
      | (?:[1-9][0-9]{0,2}+(?:(?:\ [0-9]{3})++|(?:\.[0-9]{3}){2})  # European thousands
          | [0-3]?[0-9][-./][0-3]?[0-9][-./](?:19|20)[0-9]{2}         # a date
          | [0-2]?[0-9](?::[0-5][0-9]){1,2}+                          # a time
        )(?:\ [0-2]?[0-9](?::[0-5][0-9]){1,2}+)?+(?![-./:\ ]?[0-9])
      | (?![1-6][0-9]{3}(?:\ +[0-9]{4}){3}(?:(?:\ +[0-9]{4}){4}|\ [0-9]{3}\b)?+
            (?!\ *[0-9]{3}|\ [0-9]+\ [0-9]{4}))
        (?!8\ [3489][0-9]{2}\ [0-9]{3}\ [0-9]{2}\ [0-9]{2}(?!\ ?[0-9]))
        (?!0[0-9])[0-9]{1,13}+(?:\ ++[0-9]{1,13}+){4,}+(?![-./]?[0-9])  # a row of five or more
    ))*+[^0-9]*+""",
    re.VERBOSE,
)
# Whole lines of cells that are too short to be a value: dates, times and amounts.
_SHORT_CELLS = re.compile(
    rb"""(?:\n?+(?:[^0-9\n]*+(?:
        [0-9]{4}-[0-9]{2}-[0-9]{2}(?:T[0-9]{2}(?::[0-9]{2}){2}(?:\.[0-9]++)?+)?+
      | [0-9]{1,8}+(?:\.[0-9]++)?+
    )(?=\ \||[|,;%Z\t\r\n]))++[^0-9\n]*+(?=\n))++""",
    re.VERBOSE,
)
_ROWS = re.compile(
    rb"(?<!\S)(?<!\S )(?:[0-9]{1,13}+(?:\ ++[0-9]{1,13}+)++\ *+(?:\r?\n\ *+|\Z)){4,}+"
)
# How a phone or card number starts where spaces group it.
_VALUE_IN_A_ROW = re.compile(
    rb"""\n\ *+(?:0[0-9]|[2-9][0-9]{2}\ [2-9][0-9]{2}\ [0-9]{4}
    |1[3-9][0-9]\ [0-9]{4}\ [0-9]{4}|8\ [3489][0-9]{2}\ [0-9]{3}\ [0-9]{2}\b
    |(?:2[2-7]|3[04-8]|4[0-9]|5[1-5]|6[0245])[0-9]{2}\ (?:[0-9]{4}\ [0-9]{4}|[0-9]{6})\ [0-9])""",
    re.VERBOSE,
)


def telling_lines(raw: bytes, start: int, end: int) -> Iterator[Span]:
    """The lines with a number whose shape may say what it is."""
    rows_end = start
    while (passed := _PLAIN_FIGURES.match(raw, start, end)) and passed.end() < min(end, len(raw)):
        if passed.end() >= rows_end and (rows := _ROWS.match(raw, passed.end(), end)):
            rows_end = rows.end()
            if _is_a_table(rows[0]):
                start = rows_end
                continue
        line_start = max(raw.rfind(b"\n", start, passed.end()), start)
        if (lines := _SHORT_CELLS.match(raw, line_start, end)) and lines.end() > passed.end():
            start = lines.end()
            continue
        line_end = raw.find(b"\n", passed.end(), end)
        start = end if line_end < 0 else line_end
        yield line_start, start


def _is_a_table(rows: bytes) -> bool:
    """In a list of values most rows have their shape. In a table a few have it by chance."""
    return 2 * len(_VALUE_IN_A_ROW.findall(b"\n" + rows)) < len(rows.splitlines())
