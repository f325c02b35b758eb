"""Runs every detector over a text, each only where a cheap search says it could match."""

import re
import string
import unicodedata
from collections.abc import Callable, Iterator
from typing import Literal, get_args

from evalstream.evaluators.builtin.pii import accounts, addresses, identity, phone, secret
from evalstream.evaluators.builtin.pii.figures import telling_lines
from evalstream.evaluators.builtin.pii.surroundings import LABELS, Number, Phrases, Span, any_of
from evalstream.evaluators.text.search import SearchText, beyond_ascii

Kind = Literal["email", "phone", "card", "iban", "ssn", "ip", "secret", "national_id", "birth_date"]
KINDS: tuple[Kind, ...] = get_args(Kind)
Match = tuple[int, int, Kind]

# A regular expression that starts with a class tries every position, while one that starts with a
# literal skips to it. So each class is first translated to a single byte.
_LOWER, _UPPER = string.ascii_lowercase.encode(), string.ascii_uppercase.encode()
_DIGITS = string.digits.encode()
_FOLDED = bytes.maketrans(_UPPER + _DIGITS, _LOWER + b"0" * 10)
_TOKENS_AS_X = bytes.maketrans(_LOWER + _UPPER + _DIGITS + b"_-", b"x" * 64)
_LONG_TOKEN = b"x" * secret.SHORTEST

_GAP = rb"(?:[-./]| [-/] | ?\(|\)[-. ]?| {1,2})"
_DIGIT_RUN = re.compile(
    rb"0(?=[-./ ()0]{6}|[0a-f]{3}:)(?:"  # a quick way out for most digits
    rb"(?:%b?+0){6,}+"  # seven digits or more, in any grouping
    rb"|0{0,2}+(?:\.0{1,3}+){3}"  # a shorter IPv4 address
    rb"|([0a-f]{3}:)"  # the first group of an IPv6 address
    rb")" % _GAP
)
# Decimals, and sums of them.
_DECIMAL = re.compile(rb"0++\.0++(?:[-/ ()]++0++\.0++)*+")
_DOTTED_QUAD = re.compile(rb"0{1,3}(?:\.0{1,3}){3}(?:/00?)?")
_PRIVATE = (b"0.", b"10.", b"127.", b"192.168.", b"255.")
_DAY_BEFORE_YEAR = b"|".join(b"(?<=0[^0]{%d}0000)" % gap for gap in range(2, 18))
_NEXT_DIGIT = rb"[-./\ (),a-z]{0,3}+0"
# Digits that could be part of some value, and all that follow within a line or so of each other.
_STRETCH = re.compile(
    rb"""0(?<!00)(?=%b|[0a-f]{3}:|(?<=[a-z]0)[0a-z])(?<!0\.0)   # a quick way out for most digits
    (?!0{0,2}+(?:\ \||[|;\t\n]|,\ ?00)
      |(?<=[|;\t\n,\ ]0)(?<![a-z?,.]\ 0)0{3,5}+(?:\ \||[|;\t\n]|,0))  # for a table's cells
    (?!0*+(?:\.0++(?![-./\ ()]{1,3}0{3}|\.0)|,000(?!0)))       # and for decimals and amounts
    (?!(?<=0,0)00(?![-./\ ]?0))(?:
        (?:%b?+0){6} | (?:[-,.\ ]{1,2}0\b){6}                   # a long number
      | 0{0,2}+(?:\.0{1,3}+){3} | [0a-f]{3}:[:0a-f]            # an IP address
      | (?<=[a-z]0)(?:000[0a-z]|(?:0{0,3}+[a-z]{1,3}+0){2})    # a code
      | (?<=[a-z][-\ ]0)0\ ?00\ ?00 | 0{5}[a-z]000
      | 0?[-./]00?[-./]00                                      # a date
      | 000(?!0)(?:(?<=[a-z?,.][-/\ ]0000)(?:%b)|\ ?\?\ ?0)
    )(?:.{0,80}0)*+"""
    % (_NEXT_DIGIT * 3, _GAP.replace(b" ", rb"\ "), _DAY_BEFORE_YEAR),
    re.DOTALL | re.VERBOSE,
)
_LABEL_REACH = 96
_PAYMENT_REACH = 128
_FEWEST_UNLABELLED = 9
# A password may hold no digits, so its label is looked for in the whole text. A rare letter says
# which language's label is worth the search.
_FOREIGN_PASSWORD = re.compile("ñ|ł|ã|ä|ü|ароль|密[码碼]|パスワード|비밀번호")
_LATIN_PASSWORD = {"ñ": b"contrase", "ł": b"has?o", "ã": b"senha", "ä": b"kennw", "ü": b"kennw"}
# The label, before a digit or before something that is stated and is more than a word.
_PASSWORD_LABEL = re.compile(
    rb"""pass(?:w|phrase|code|e\b|["'*]*\ ?[:=])
    (?:.{0,72}0|[^\n]{0,48}?(?:[:=>]|\ is|et\ to|(?<=word)\ (?=['"]))
        [\ "'*`]{0,4}+(?=[!-~]{4})[\w!#-&*+?@^~]++(?![(\[.]\w))""",
    re.DOTALL | re.VERBOSE,
)
_NOT_LETTERS = bytes(set(range(256)) - set(_LOWER + _UPPER))
_AS_WORDS = bytes.maketrans(_UPPER + _NOT_LETTERS, _LOWER + b" " * len(_NOT_LETTERS))
# Of `homePhone`, this leaves `home` and `hone`.
_AS_TAILS = bytes.maketrans(_UPPER + _NOT_LETTERS, b" " * (26 + len(_NOT_LETTERS)))
_AS_CASES = bytes.maketrans(_UPPER + _LOWER, b"A" * 26 + b"a" * 26)

# With the fewest digits that each needs. Where two claim the same digits, the earlier wins.
_NUMBER_DETECTORS: list[tuple[Kind, int, Callable[[Number], Iterator[Span]]]] = [
    ("ip", 4, addresses.find_v4),
    ("iban", 7, accounts.find_ibans),
    ("card", 12, accounts.find_cards),
    ("ssn", 9, identity.find_ssns),
    ("phone", 7, phone.find),
]
_LABELLED_DETECTORS: list[tuple[Kind, Phrases, Callable[[str, int, int], Iterator[Span]]]] = [
    ("secret", secret.KEY_LABELS, secret.find_labelled_keys),
    ("secret", secret.PASSWORD_LABELS, secret.find_passwords),
    ("birth_date", identity.BIRTH_LABELS, identity.find_birth_dates),
    ("national_id", identity.ID_LABELS, identity.find_national_ids),
]


def _cues(words: set[str]) -> frozenset[bytes]:
    """The words as `_AS_WORDS` and `_AS_TAILS` leave them, less tails that are common words."""
    tails = {word[1:] for word in words if len(word) > 3 or word in ("key", "dob", "ssn")}
    tails -= {"all", "ata", "each", "ext", "ing", "mid", "umber"}
    return frozenset(word.encode() for word in words | tails)


# A label is looked for only where one of its words, a cue, is near some digits.
_NUMBER_WORDS = {"iban", "pay", "paid", "charged"} | {
    max(words.split("+"), key=len)
    for words, label in LABELS.items()
    if label in ("phone", "call", "card", "ssn")
}
_NUMBER_CUES = _cues(_NUMBER_WORDS)
# "Number" is a cue only beside one of these.
_OWNERS = frozenset(b"my your his her our their ss".split())
_CUES = {labels: _cues(labels.cues) for _, labels, _ in _LABELLED_DETECTORS}
_ANY_CUE = _NUMBER_CUES.union(*_CUES.values())
_FOREIGN_CUE = any_of(
    cue for cue in _NUMBER_WORDS.union(*(labels.cues for labels in _CUES)) if not cue.isascii()
)

_DIGIT_NAMES = "zero one two three four five six seven eight nine".split()  # noqa: SIM905
_DIGIT_OF = {"oh": "0", **{name: str(digit) for digit, name in enumerate(_DIGIT_NAMES)}}
_TIMES = {"": 1, "double": 2, "triple": 3}
_SPOKEN_DIGIT = re.compile(
    rf"(?:(double|triple) )?({'|'.join(_DIGIT_OF)}|[0-9](?![0-9]))", re.IGNORECASE | re.ASCII
)
_PAUSE = r"[-,. ]{1,4}+(?:(?:dash|u[hm]|erm?),? )?"
_SPOKEN = re.compile(
    rf"\b{_SPOKEN_DIGIT.pattern}(?:{_PAUSE}{_SPOKEN_DIGIT.pattern}\b){{5,}}+",
    re.IGNORECASE | re.ASCII,
)
# Led by the character before it, which makes a search several times faster.
_BEFORE_SPOKEN = re.compile(rf"\W(?=[0-9dotfsenz]){_SPOKEN.pattern}", _SPOKEN.flags)
# Little else makes a long run of only the letters that the digits are spelt with.
_SPELLING = "".join([*_DIGIT_OF, "double", " ,-"])
_SPOKEN_LETTERS = (_SPELLING + _SPELLING.upper()).encode()
_SPOKEN_AS_X = bytes(b".x"[byte in _SPOKEN_LETTERS] for byte in range(256))
_LONG_SPOKEN = b"x" * 34
_TWO_NAMES = re.compile(
    rf"(?:{'|'.join(_DIGIT_OF)})[-, ]+(?:{'|'.join(_DIGIT_OF)}|double)".encode()
)
# After these words, single digits are a list and not a number.
_LISTS = frozenset({"cards", "calls", "phones", "cell", "work", "home", "ring", "desk", "office"})
_SINGLE_DIGITS = re.compile(rb"0(?:[-,. ]{1,4}+0(?!0)){6}")


def scan(given: SearchText) -> tuple[str, list[Match]]:
    """The plain text, and the matches in it, in order. One that lies within another is left out."""
    text = plain(given)
    raw = given.ascii if text is given.whole else text.encode("ascii", "replace")
    quick = bytearray(raw)  # which translates a third faster than bytes
    folded = quick.translate(_FOLDED)
    matches: list[Match] = []
    # A search for one character is many times faster than a search for several.
    if "@" in text:
        matches += _as("email", addresses.find_emails(text))
        matches += _as("secret", secret.find_url_passwords(text))
    if "%" in text and "%40" in text:
        matches += _as("email", addresses.find_encoded(text))
    if "[" in text and "[at]" in text:
        matches += _as("email", addresses.find_spelt_out(text))
    if "K" in text and "PRIVATE KEY" in text:
        matches += _as("secret", secret.find_private_keys(text))
    start = len(text)
    while (start := folded.rfind(b"pass", 0, start)) >= 0:
        if _PASSWORD_LABEL.match(folded, start):
            matches += _as("secret", secret.find_passwords(text, max(start - 8, 0), start + 12))
    if (";" in text and "=" in text and b";pwd=" in folded) or (
        given.rare
        and (letter := _FOREIGN_PASSWORD.search(given.rare))
        and _LATIN_PASSWORD.get(letter[0], b"") in folded
    ):
        matches += _as("secret", secret.find_passwords(text, 0, len(text)))
    tokens = quick.translate(_TOKENS_AS_X)
    end = 0
    while (start := tokens.find(_LONG_TOKEN, end)) >= 0:
        end, token = secret.read_token(text, start)
        if token == "key":
            matches.append((start, end, "secret"))
        elif token == "random":
            matches += _after_labels(text, raw, max(start - _LABEL_REACH, 0), start)[0]
    if (start := folded.find(b"0")) >= 0:
        for stretch in _STRETCH.finditer(folded, start, folded.rfind(b"0") + _LABEL_REACH):
            matches += _in_stretch(text, raw, folded, *stretch.span())
    quick.append(0)  # so that every run ends
    spoken = quick.translate(_SPOKEN_AS_X)
    end = 0
    while (start := spoken.find(_LONG_SPOKEN, end)) >= 0:
        end = spoken.find(b".", start)
        if _TWO_NAMES.search(folded[start:end].strip(b" -")):
            matches += _spoken(text, start, len(text))
            break
    return text, _outermost(matches) if len(matches) > 1 else matches


def _after_labels(text: str, raw: bytes, start: int, end: int) -> tuple[list[Match], int]:
    """The values that labels in this part announce, and how far they may label a number too."""
    part = raw[start:end]
    words = part.translate(_AS_WORDS).split()
    if b"AAa" in (cases := part.translate(_AS_CASES)) or b"aA" in cases:
        words += part.translate(_AS_TAILS).split()
    cues = _ANY_CUE.intersection(words)
    if cues == {b"number"} and _OWNERS.isdisjoint(words):
        cues = frozenset()
    if b"?" in part and _FOREIGN_CUE.search(text[start:end].lower()):
        cues = _ANY_CUE
    if not cues:
        return [], 0
    matches = [
        (first, last, kind)
        for kind, labels, find in _LABELLED_DETECTORS
        if not cues.isdisjoint(_CUES[labels])
        for first, last in find(text, start, end)
    ]
    if matches or cues is _ANY_CUE:
        return matches, end
    last_cue = max(map(part.lower().rfind, cues & _NUMBER_CUES), default=None)
    return matches, 0 if last_cue is None else start + last_cue + _PAYMENT_REACH


def _in_stretch(text: str, raw: bytes, folded: bytearray, start: int, end: int) -> list[Match]:
    reach = max(start - _LABEL_REACH, 0)
    matches, labelled_end = _after_labels(text, raw, reach, end + 16)
    if labelled_end and _SINGLE_DIGITS.search(folded, start, end):
        matches += _spoken(text, reach, end + 1)
    end += 4  # an IPv6 group can end in letters
    parts = []
    if labelled_end:
        line_end = raw.find(b"\n", labelled_end, end)
        parts.append((start, end if line_end < 0 else line_end, True))
        start = parts[0][1]
    parts += [(*line, False) for line in telling_lines(raw, start, end)]
    for first, last, is_labelled in parts:
        for run in _DIGIT_RUN.finditer(folded, first, last):
            if run[1]:
                matches += _as("ip", addresses.find_v6(text, run.start()))
            elif _is_worth_reading(run[0], raw[run.start() : run.end()], is_labelled):
                matches += _in_digits(Number(text, *run.span()))
    return matches


def _is_worth_reading(shape: bytes, written: bytes, is_labelled: bool) -> bool:
    if _DOTTED_QUAD.fullmatch(shape):
        return not written.startswith(_PRIVATE)
    is_long = shape.count(b"0") >= _FEWEST_UNLABELLED or shape.count(b".") > 2
    return (is_labelled or is_long) and not _DECIMAL.fullmatch(shape)


def _spoken(text: str, start: int, end: int) -> Iterator[Match]:
    """Numbers read out digit by digit. Most need a label, as any list of digits looks the same."""
    for said in _SPOKEN.finditer(text, max(start - _LABEL_REACH, 0), end):
        before = text[max(said.start() - _LABEL_REACH, 0) : said.start()]
        written = before + as_figures(said[0])
        number = Number(written, len(before), len(written))
        kinds: list[Kind] = [
            "national_id"
            for _, last in identity.find_national_ids(written, 0, len(before))
            if last == number.end
        ]
        context = number.context()
        is_card = accounts.is_valid_card(number) and (
            context.near == "card" or said[0][0].isalpha()
        )
        if (
            not kinds
            and (context.named or is_card)
            and _LISTS.isdisjoint(number.words_before()[:3])
        ):
            kinds = [kind for _, _, kind in _in_digits(number)]
        if kinds:
            yield said.start(), said.end(), kinds[0]


def as_figures(text: str) -> str:
    """With each number that is read out, such as `four one five, double two…`, in figures."""

    def figures(said: re.Match[str]) -> str:
        named = _SPOKEN_DIGIT.findall(said[0][1:].lower())
        digits = (_DIGIT_OF.get(digit, digit) * _TIMES[times] for times, digit in named)
        return "".join([said[0][0], *digits])

    return _BEFORE_SPOKEN.sub(figures, f" {text}")[1:]


def mask(text: str) -> str:
    """The text with `[email]`, `[card]` and so on in place of each match."""
    readable, matches = scan(SearchText(text))
    if not matches:
        return text
    position = range(len(text) + 1) if len(readable) == len(text) else origins(text)
    pieces = []
    done = 0
    for start, end, kind in matches:
        pieces += [text[done : position[start]], f"[{kind}]"]
        done = position[end]
    return "".join([*pieces, text[done:]])


def _in_digits(run: Number) -> list[Match]:
    return [
        (start, end, kind)
        for kind, fewest_digits, find in _NUMBER_DETECTORS
        if len(run.digits) >= fewest_digits
        for start, end in find(run)
    ]


def _as(kind: Kind, spans: Iterator[Span]) -> list[Match]:
    return [(start, end, kind) for start, end in spans]


def _outermost(matches: list[Match]) -> list[Match]:
    kept = []
    reached = 0
    for match in sorted(matches, key=lambda match: (match[0], -match[1])):
        if match[1] > reached:
            kept.append(match)
            reached = match[1]
    return kept


_DASHES = "\u2010\u2011\u2012\u2013\u2212\ufe63"
_SPACES = "\u00a0\u2002\u2007\u2008\u2009\u200a\u202f\u3000"
_INVISIBLE = "\u00ad\u200b\u200c\u200d\u200e\u200f\u202a\u202b\u202c\u2060\u2066\u2069\ufeff"
_FULL_WIDTH = "".join(map(chr, range(0xFF01, 0xFF5F)))
_REPLACEMENTS = {
    **dict.fromkeys(_DASHES, "-"),
    **dict.fromkeys(_SPACES, " "),
    **dict.fromkeys(_INVISIBLE, ""),
    # A full-width comma stays, as it never groups thousands.
    **{char: unicodedata.normalize("NFKC", char) for char in _FULL_WIDTH if char != "，"},
}
# Listed, as a class with `\d` in it is several times slower.
_OTHER_DIGITS = "".join(filter(str.isdecimal, map(chr, range(0x660, 0x2000))))
_REPLACEABLE = re.compile(f"[{_OTHER_DIGITS}{''.join(_REPLACEMENTS)}\U0001d7ce-\U0001d7ff]")
# What the dash key gives on a Japanese keyboard.
_LONG_VOWEL_AS_DASH = re.compile(r"(?<=[0-9])ー(?=[0-9])")

# JSON's escapes and Markdown's, but not LaTeX's \times and \text.
_ESCAPE = re.compile(r"""\\(?:u[0-9a-fA-F]{4}|[nr]|t(?!imes|ext)|[-+_.@/"\\])""")
_ESCAPE_OR_CHARACTER = re.compile(rf"{_ESCAPE.pattern}|.", re.DOTALL)
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}


def plain(given: SearchText) -> str:
    """The text with its escapes read, and with ASCII digits, dashes and spaces."""
    text, rare = given.whole, given.rare
    if "\\" in text:
        text = _ESCAPE.sub(_unescape, text)
        if text is not given.whole:
            rare = beyond_ascii(text)
    if not rare:
        return text
    for char in set(_REPLACEABLE.findall(rare)):
        replacement = str(int(char)) if char.isdecimal() else _REPLACEMENTS[char]
        text = text.replace(char, replacement)
    return _LONG_VOWEL_AS_DASH.sub("-", text) if "ー" in rare else text


def origins(text: str) -> list[int]:
    """Where each character of `plain(text)` starts in `text`, and then where `text` ends."""
    units = _ESCAPE_OR_CHARACTER.finditer(text)
    starts = [unit.start() for unit in units if _unescape(unit) not in _INVISIBLE]
    return [*starts, len(text)]


def _unescape(match: re.Match[str]) -> str:
    unit = match[0]
    if len(unit) == 1:
        return unit
    return chr(int(unit[2:], 16)) if unit[1] == "u" else _CONTROLS.get(unit[1], unit[1])
