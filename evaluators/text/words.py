"""Counts and splits words, also in scripts that put no spaces between them."""

import json
import re
from itertools import filterfalse

from evalstream.evaluators.text import folding
from evalstream.evaluators.text.folding import HANGUL, UNSPACED, WORD_CHAR
from evalstream.evaluators.text.search import SearchText, beyond_ascii

# Finding the real words would take a dictionary for each language, so these are estimates.
_CHARACTERS_PER_WORD = {
    re.compile(f"[{folding.HAN}]+"): 1.6,
    re.compile(f"[{folding.KANA}]+"): 2.0,
    re.compile(f"[{folding.THAI_AND_LAO}]+"): 4.0,
    re.compile(f"[{folding.TIBETAN_BURMESE_KHMER}]+"): 4.5,
}
_SPACED = rf"[^\s{UNSPACED}]"
# What stands between spaces, or a name or number among the unspaced runs, but not punctuation.
_OTHER_WORD = re.compile(rf"(?={_SPACED})(?:[^\W_]{_SPACED}*|(?<!\S){_SPACED}++(?!\S))")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_UNSPACED_OR_SPACE = re.compile(rf"[\s{UNSPACED}]")
_NOT_ONE_WORD = re.compile(f"[{UNSPACED}{HANGUL}]")
_SPACE = re.compile(r"\s")
_TOKEN = re.compile(
    rf"[{UNSPACED}]|[{HANGUL}]+|"
    # This look only spares the rest at ASCII punctuation.
    r"(?![ -+/:-@\[-`{-~])(?:(?<![\w-])-(?=\d))?"
    rf"(?:[a-z0-9]++|{WORD_CHAR}|(?<=\d)[.,](?=\d))++"
)
# The same for ASCII: the marks that belong to a number. They pass the table with a high bit set.
_NUMBER_MARKS = {
    b"\xad": re.compile(rb"-(?=\d)(?<![\w-]-)"),
    b"\xae": re.compile(rb"\.(?=\d)(?<=\d.)"),
    b"\xac": re.compile(rb",(?=\d)(?<=\d.)"),
}
_WHOLE_WORD = re.compile(rf"[{UNSPACED}{HANGUL}]|{WORD_CHAR}++")
_SPACE_UNLESS_ALNUM = bytes(
    byte & 127 if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256)
)
_ONE_UNLESS_SPACE = bytes(not chr(byte).isspace() for byte in range(256))


def count_words(text: SearchText) -> int:
    """`len(text.split())`, but with an estimate for the scripts that have no spaces."""
    characters = text.ascii
    if text.rare and _UNSPACED_OR_SPACE.search(text.rare):
        if _UNSPACED.search(text.rare):
            return _estimate_words(text)
        whole = text.whole
        for space in set(_SPACE.findall(text.rare)):
            whole = whole.replace(space, " ")
        characters = whole.encode("ascii", "replace")
    # One integer, with a byte for each character. Every word has two edges, where a byte
    # differs from the one before it. Counting those makes no string of each word.
    filled = int.from_bytes(bytearray(characters).translate(_ONE_UNLESS_SPACE))
    return (filled ^ filled << 8).bit_count() // 2


def tokens(text: str) -> list[str]:
    """Of folded text, in no order: words, numbers, and single characters of unspaced scripts."""
    plain, others = _split(text.replace("'", ""), _TOKEN)
    for kept, mark in _NUMBER_MARKS.items():
        plain = mark.sub(kept, plain)
    return _ascii_words(plain) + others


def whole_words(text: str) -> list[str]:
    """The runs of letters and digits; single characters in scripts where no space ends a word."""
    plain, others = _split(text, _WHOLE_WORD)
    return _ascii_words(plain) + others


def listed(option: str, value: list[str] | str) -> list[str]:
    """An option's phrases. A lone one is a list, unless it looks like a list without brackets."""
    if not isinstance(value, str):
        return value
    if ", " in value:
        several, one = (json.dumps(v, ensure_ascii=False) for v in (value.split(", "), [value]))
        raise ValueError(f"{option} must be a list: write {several}, or {one} for one phrase")
    return [value]


def _split(text: str, pattern: re.Pattern[str]) -> tuple[bytes, list[str]]:
    """What stands between spaces and is ASCII, which needs no pattern; and the other words."""
    if text.isascii():
        return text.encode(), []
    pieces = text.split()
    plain = " ".join(filter(str.isascii, pieces)).encode()
    pieces = list(filterfalse(str.isascii, pieces))
    if _NOT_ONE_WORD.search(beyond_ascii(text)):
        return plain, pattern.findall(" ".join(pieces))
    rest = " ".join(filterfalse(str.isalpha, pieces))
    return plain, [*filter(str.isalpha, pieces), *pattern.findall(rest)]


def _ascii_words(text: bytes) -> list[str]:
    return text.translate(_SPACE_UNLESS_ALNUM).decode().split()


def _estimate_words(text: SearchText) -> int:
    words: float = len(_OTHER_WORD.findall(text.whole))
    rest = text.rare
    for script, per_word in _CHARACTERS_PER_WORD.items():
        others = script.sub("", rest)
        words += (len(rest) - len(others)) / per_word
        rest = others
    return max(1, round(words))
