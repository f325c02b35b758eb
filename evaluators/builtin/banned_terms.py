"""Whether the answer uses a word or phrase that it must not."""

import re
from dataclasses import dataclass, field
from typing import ClassVar

from evalstream.evaluators.evaluator import Check
from evalstream.evaluators.observation import Observation
from evalstream.evaluators.score import Domain, Outcome, Score
from evalstream.evaluators.text import markup
from evalstream.evaluators.text.folding import (
    ALEFS,
    HANGUL,
    UNSPACED,
    WORD_CHAR,
    loosely_folded,
    roughly_folded,
)
from evalstream.evaluators.text.search import SearchText
from evalstream.evaluators.text.words import listed, whole_words

# Between the words of a phrase: white space or a hyphen, with Markdown emphasis on either side.
_GAP = r"[*_`~]{0,3}(?:\s++|[-–]\s*+)[*_`~]{0,3}"
# Between two digits it is a range or part of an id.
_JOINING_HYPHEN = re.compile(r"(?<=[^\W\d])[-–](?=\w)|(?<=\d)[-–](?=[^\W\d])")
# A line can wrap after any character of a script without spaces.
_PIECE = re.compile(rf"( ?)([{UNSPACED}]|[^ {UNSPACED}]+)")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_BOTH_KOREAN = re.compile(f"[{HANGUL}]{{2}}")
_WORD_CHAR = re.compile(WORD_CHAR)
# I is the capital of i, and in Turkish of ı, but those two are different letters.
_EITHER_CASE = str.maketrans({"i": "[iI]", "ı": "[ıI]", "I": "[iıI]"})
_BOLD_IN_A_WORD = re.compile(r"\*\*(?<=[^\W\d_]\*\*)(?=[^\W\d_])")
_BOLD = re.compile(r"\*\*([^\W\d_]++)\*\*")
_MARKDOWN_ESCAPE = re.compile(r"\\(?=[-+*_#.!$%&()])")
# Up to this many terms, searching for each is quicker than splitting the answer into words.
_FEW = 12


class _Term:
    def __init__(self, written: str) -> None:
        self.written = written
        folded = " ".join(loosely_folded(written).split())
        if not folded:
            raise ValueError("terms must list at least one term, and no blank ones")
        # A term such as `<b>` is looked for in the answer as it was written.
        self.is_markup = _as_read(written) != written
        # Looking for these first is many times faster than the pattern.
        self.words = frozenset(whole_words(roughly_folded(SearchText(written))))
        self.clue = max(sorted(self.words), key=len, default="")
        pieces = _PIECE.findall(_JOINING_HYPHEN.sub(" ", folded))
        pattern, previous = "", ""
        for space, piece in pieces:
            if previous:
                optional = not space or _needs_no_space(previous, piece)
                pattern += f"(?:{_GAP})?" if optional else _GAP
            pattern += _spellings(piece)
            previous = piece
        self.pattern = re.compile(pattern)
        # Only a letter or digit can be the middle of a longer word: "c++" ends where it ends.
        self.opens_word = bool(_WORD_CHAR.match(pieces[0][1]))
        self.closes_word = bool(_WORD_CHAR.match(previous[-1]))

    def is_in(self, text: str) -> bool:
        position = 0
        while match := self.pattern.search(text, position):
            start, end = match.span()
            inside_word = (self.opens_word and start and _WORD_CHAR.match(text, start - 1)) or (
                self.closes_word and _WORD_CHAR.match(text, end)
            )
            if not inside_word:
                return True
            position = start + 1
        return False


@dataclass(slots=True)
class BannedTerms(Check):
    terms: list[str] | str
    _terms: list[_Term] = field(init=False, repr=False, compare=False)
    # Positions in `_terms`: under each term's clue, and of the terms that are markup.
    _by_clue: dict[str, list[int]] = field(init=False, repr=False, compare=False)
    _markup: list[int] = field(init=False, repr=False, compare=False)
    _vocabulary: frozenset[str] = field(init=False, repr=False, compare=False)
    _is_ascii: bool = field(init=False, repr=False, compare=False)

    revision: ClassVar[int] = 2
    score_names: ClassVar[tuple[str, ...]] = ("compliance_terms",)
    domains: ClassVar = {"compliance_terms": Domain("pass or fail", ("pass", "fail"))}

    def __post_init__(self) -> None:
        self.terms = listed("terms", self.terms)
        self._terms = [_Term(term) for term in dict.fromkeys(self.terms or [""])]
        self._by_clue, self._markup = {}, []
        for at, term in enumerate(self._terms):
            (self._markup if term.is_markup else self._by_clue.setdefault(term.clue, [])).append(at)
        self._vocabulary = frozenset().union(*(term.words for term in self._terms))
        self._is_ascii = all(map(str.isascii, self._vocabulary))

    def __call__(self, observation: Observation, /) -> Outcome:
        text = observation.answer.search_text()
        if text is None:
            return observation.answer.skip()
        read = _as_read(text.whole)
        suspects = self._suspects(text if read == text.whole else SearchText(read))
        found = self._found(suspects, read) if suspects else []
        if self._markup:
            found += self._found(self._markup, text.whole)
        if not found:
            return [Score("compliance_terms", "pass")]
        written = ", ".join(self._terms[at].written for at in sorted(found))
        return [Score("compliance_terms", "fail", f"found: {written}")]

    def _suspects(self, text: SearchText) -> list[int]:
        rough = roughly_folded(text, ascii_only=self._is_ascii)
        if len(self._by_clue) <= _FEW:
            clued = [at for clue, its in self._by_clue.items() if clue in rough for at in its]
            is_there = rough.__contains__
            return clued and [at for at in clued if all(map(is_there, self._terms[at].words))]
        words = self._vocabulary.intersection(whole_words(rough))
        clues = self._by_clue.keys() & {"", *words}
        return [
            at for clue in clues for at in self._by_clue[clue] if self._terms[at].words <= words
        ]

    def _found(self, suspects: list[int], text: str) -> list[int]:
        folded = loosely_folded(markup.without_inline_data(text))
        return [at for at in suspects if self._terms[at].is_in(folded)]


def _as_read(text: str) -> str:
    """What a reader sees, followed by the addresses and attributes behind it."""
    shown, hidden = markup.rendered(markup.without_json_escapes(text))
    if "*" in shown and _BOLD_IN_A_WORD.search(shown):
        shown = _BOLD.sub(r"\1", shown)
    return (_MARKDOWN_ESCAPE.sub("", shown) if "\\" in shown else shown) + hidden


def _needs_no_space(before: str, after: str) -> bool:
    # Korean compounds are written with and without their space.
    korean = _BOTH_KOREAN.match(before[-1] + after[0])
    return bool(korean or _UNSPACED.match(before) or _UNSPACED.match(after))


def _spellings(word: str) -> str:
    # The hamza on a first alef is often left out, but two different ones make different words.
    if word[0] in ALEFS:
        return f"[{ALEFS if word[0] == ALEFS[0] else ALEFS[0] + word[0]}]{re.escape(word[1:])}"
    return re.escape(word).translate(_EITHER_CASE)
