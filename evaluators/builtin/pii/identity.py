"""Numbers that identify a person, and dates of birth."""

import re
from collections.abc import Callable, Iterator
from itertools import cycle
from typing import NamedTuple

from evalstream.evaluators.builtin.pii.accounts import passes_luhn
from evalstream.evaluators.builtin.pii.surroundings import (
    Number,
    Phrases,
    Span,
    values_after,
    word_before,
)

_SSN = re.compile(r"(?<![0-9])[0-9]{3}([-. ]?)[0-9]{2}\1[0-9]{4}(?![0-9])")
_ISSUABLE_SSN = re.compile(r"(?!000|666|9)...-(?!00)..-(?!0000)....")
_RECORD_WORDS = (
    "patient|customer|client|applicant|employee|passenger|guest|tenant|borrower|taxpayer|holder"
    "|insured|beneficiary|claimant|dob|ssn|maiden|on file"
)
_PERSON = re.compile(
    rf"(?<![a-z])(?:{_RECORD_WORDS}|his|hers?|my|mine|social|tax|identity|birth|born)s?(?![a-z])",
    re.IGNORECASE,
)
_NAME_BEFORE = re.compile(r"[A-Z][a-z]+,? [A-Z][a-z]+[ ,:|(*\t-]{1,6}\Z")
_NOUN_AFTER = re.compile(r" (?!(?:is|was|and|has|had)\b)[A-Za-z0-9]")
_GOODS = re.compile(
    r"\b(?:part|item|model|product|sku|lot|catalog|catalogue|stock|oem|p/n|qty|price|cas)s?\b",
    re.IGNORECASE,
)


def find_ssns(run: Number) -> Iterator[Span]:
    for number in run.parts(_SSN):
        if not int(number.digits) or number.is_quantity():
            continue
        context = number.context()
        named_otherwise = context.names_something_else or context.named == "phone"
        if context.near == "ssn" or (
            _ISSUABLE_SSN.fullmatch(number.written) and not named_otherwise and _is_someones(number)
        ):
            yield number.span


def _is_someones(number: Number) -> bool:
    """Makers number their parts in the same groups, so a person has to be in sight."""
    nearby = number.nearby(80)
    if _GOODS.search(nearby):
        return False
    if _PERSON.search(nearby) or not any(map(str.isalpha, nearby)):
        return True
    name = _NAME_BEFORE.search(number.text, max(number.start - 40, 0), number.start)
    return bool(name) and not _NOUN_AFTER.match(number.text, number.end)


def _weighted(digits: str, *weights: int) -> int:
    return sum(int(digit) * weight for digit, weight in zip(digits, cycle(weights)))


def _falling(digits: str) -> int:
    """The sum with weights that fall to 1 at the last digit."""
    return _weighted(digits, *range(len(digits), 0, -1))


def _is_cpf(code: str) -> bool:
    return all(_falling(f"{code[:at]}0") * 10 % 11 % 10 == int(code[at]) for at in (9, 10))


def _is_dni(code: str) -> bool:
    number = int(code[:-1].translate(str.maketrans("XYZ", "012")))
    return code[-1] == "TRWAGMYFPDXBNJZSQVHLCKE"[number % 23]


def _is_chinese(code: str) -> bool:
    return (int(code[:-1], 13) * 2 + "0123456789X".index(code[-1])) % 11 == 1


def _passes_verhoeff(digits: str) -> bool:
    """Multiplies the permuted digits as the ten symmetries of a pentagon."""
    product = 0
    for place, digit in enumerate(map(int, reversed(digits))):
        for _ in range(place % 8):
            digit = int("1576283094"[digit])
        turn = (product + digit if product < 5 else product - digit) % 5
        product = turn + 5 * ((product < 5) != (digit < 5))
    return product == 0


class _Scheme(NamedTuple):
    labels: str
    shape: str  # without separators
    is_valid: Callable[[str], bool] = bool


_ANY_SHAPE = r"[0-9]{7,20}|(?=.*[A-Z])(?=(?:.*?[0-9]){4}).{6,32}"
_SCHEMES = {
    "any country": _Scheme(
        """
        passport passports driver-s-license driver-s-licence driver-license driver-licence
        driving-licence driving-license license-number licence-number license-no licence-no
        DL DLN national-id national-identity national-identification national-number
        identity-card identity-number identity-document id-card government-id personal-id
        personal-identity personal-code citizen-id resident-id resident-registration voter-id
        state-id residence-permit social-security social-number ssn tax-id taxpayer-id
        tax-identification tax-number medicare-number medicare-id medicare-card
        pasaporte licencia-de-conducir permiso-de-conducir cédula seguridad-social CURP RUT
        passeport permis-de-conduire carte-d-identité sécurité-sociale NIR
        reisepass reisepassnummer passnummer führerschein führerscheinnummer personalausweis
        personalausweisnummer ausweisnummer steuer-id steueridentifikationsnummer
        sozialversicherungsnummer rentenversicherungsnummer krankenversichertennummer ahv-nummer
        passaporto patente-di-guida carta-d-identità passaporte carteira-de-motorista CNH
        identiteitskaart paspoort paspoortnummer rijbewijs rijbewijsnummer
        rijksregisternummer paszport paszportu pps-number PPSN
        fødselsnummer cpr-nummer CPR kimlik TCKN UMID HKID emirates-id iqama mykad CNIC
        паспорт паспорта снилс водительское-удостоверение جواز-السفر رقم-الهوية
        护照 護照 驾驶证 驾照 身分證 パスポート 旅券 免許証 マイナンバー 個人番号
        여권 운전면허 주민등록 외국인등록 เลขประจำตัวประชาชน เลขบัตรประชาชน
        """,
        _ANY_SHAPE,
    ),
    "Australia": _Scheme(
        "TFN tax-file-number",
        "[0-9]{9}",
        lambda code: _weighted(code, 1, 4, 3, 7, 5, 8, 6, 9, 10) % 11 == 0,
    ),
    "Brazil": _Scheme("cpf", "[0-9]{11}", _is_cpf),
    "Canada": _Scheme("SIN NAS social-insurance assurance-sociale", "[0-9]{9}", passes_luhn),
    "China": _Scheme("身份证 id-number", "[1-8][0-9]{5}(?:19|20)[0-9]{9}[0-9X]", _is_chinese),
    "Finland": _Scheme("hetu henkilötunnus", "[0-9]{6}[A-Y]?[0-9]{3}[0-9A-Y]"),
    "India": _Scheme("aadhaar aadhar आधार", "[2-9][0-9]{11}", _passes_verhoeff),
    "India, tax": _Scheme("pan permanent-account", "[A-Z]{5}[0-9]{4}[A-Z]"),
    "Italy": _Scheme("codice-fiscale fiscal-code", "[A-Z]{6}[0-9L-V]{2}[A-Z].{6}[A-Z]"),
    "Korea": _Scheme("RRN", "[0-9]{6}[1-8][0-9]{6}"),
    "Netherlands": _Scheme(
        "bsn burgerservicenummer",
        "[0-9]{9}",
        lambda code: (_falling(code) - 2 * int(code[8])) % 11 == 0,
    ),
    "Nigeria": _Scheme("NIN", "[0-9]{11}"),
    "Poland": _Scheme(
        "pesel",
        "[0-9]{11}",
        lambda code: (_weighted(code[:10], 1, 3, 7, 9) + int(code[10])) % 10 == 0,
    ),
    "Singapore": _Scheme("nric FIN", "[STFGM][0-9]{7}[A-Z]"),
    "South Africa": _Scheme(
        "id-number african-id", "[0-9]{2}[01][0-9][0-3][0-9]{5}[01][89][0-9]", passes_luhn
    ),
    "Spain": _Scheme("dni NIE NIF", "[0-9XYZ][0-9]{7}[A-Z]", _is_dni),
    "Sweden": _Scheme("personnummer", "(?:19|20)?[0-9]{10}", lambda code: passes_luhn(code[-10:])),
    "United Kingdom": _Scheme("national-insurance ni-number nino NI", "[A-Z]{2}[0-9]{6}[A-Z]"),
    "United Kingdom, health": _Scheme(
        "nhs-number nhs-no", "[0-9]{10}", lambda code: _falling(code) % 11 == 0
    ),
}
ID_LABELS = Phrases(" ".join(scheme.labels for scheme in _SCHEMES.values()))
_LABELS_OF = {scheme: Phrases(scheme.labels) for scheme in _SCHEMES.values()}
_CODE = re.compile(
    r"(?:[A-Z]{1,9}[-. ]{1,2})?(?=[A-Za-z]{0,9}[0-9])[A-Za-z0-9]{1,20}+"
    r"(?:[-./][A-Z0-9]{1,12}+| {1,2}(?:[A-Z]{0,2}[0-9][A-Z0-9]{0,11}+|[A-Z]{1,2}+(?! [a-z]))"
    r"(?![-/:][0-9]{2}[-/:])){0,17}"  # but not a date or time that follows
    r"(?![A-Za-z0-9]|[-_@][A-Za-z0-9]|,[0-9]{3}\b)"
)
_SEPARATOR = re.compile("[-./ ]")
_NO_CODE = re.compile(
    r"(?:19|20)[0-9]{2}[-/ ]+(?:19|20)[0-9]{2}|[0-9]+\.[0-9]+|[0-9]+0{5}|[0-9]+x[0-9]+.*|0x.*"
    r"|(?:ISO|IEC|ICAO|RFC|DS|FY|CVE|USD|EUR|GBP|INR|v)[- ]?[0-9].*"
    r"|(?:1-)?8(?:00|33|44|55|66|77|88)-[0-9]{3}-[0-9]{4}"
    r"|[0-9]{2}-[0-9]{7}"  # an employer's number
)
# Short labels turn up by chance in encoded data.
_IN_A_TOKEN = re.compile(r"(?<=[A-Za-z0-9+/])[A-Za-z]{2,4}[0-9]")
_NOT_A_PERSONS = frozenset(
    {"software", "business", "product", "contractor", "company", "trade", "export", "device"}
)


def find_national_ids(text: str, start: int, end: int) -> Iterator[Span]:
    for label in ID_LABELS.find(text, start, end):
        if word_before(text, label[0]) in _NOT_A_PERSONS or _IN_A_TOKEN.match(text, label[0]):
            continue
        for position in values_after(text, label):
            code = _CODE.match(text, position)
            if not code or _NO_CODE.fullmatch(code[0]) or DATE.match(text, position):
                continue
            if _SSN.fullmatch(code[0]) and Number(text, *code.span()).context().near == "ssn":
                continue
            if any(_schemes(text, label, code[0])):
                yield code.span()


def fails_its_checksum(text: str, start: int, end: int) -> bool:
    """Whether the label before an identity number names a scheme that cannot have issued it."""
    code = _SEPARATOR.sub("", text[start:end]).upper()
    labels = list(ID_LABELS.find(text, max(start - 48, 0), start))
    schemes = list(_schemes(text, labels[-1], code)) if labels else []
    return bool(schemes) and not any(scheme.is_valid(code) for scheme in schemes)


def _schemes(text: str, label: Span, written: str) -> Iterator[_Scheme]:
    code = _SEPARATOR.sub("", written).upper()
    for scheme, labels in _LABELS_OF.items():
        if re.fullmatch(scheme.shape, code) and label in labels.find(text, *label):
            yield scheme


BIRTH_LABELS = Phrases(
    """
    date-of-birth birth-date birthday dob d-o-b born fecha-de-nacimiento nacido nacida
    date-de-naissance né née geburtsdatum geburtstag geboren
    data-di-nascita nato nata data-de-nascimento nascido nascida geboortedatum
    data-urodzenia дата-рождения تاريخ-الميلاد
    出生日期 生日 生年月日 생년월일
    """
)
# Essays and encyclopedias use these, where forms and records use the other labels.
_BORN = re.compile("born|nacid.|née?|geboren|nat.|nascid.", re.IGNORECASE)
_MONTH = (
    r"(?:jan|ene|gen|f[eé][bv]|m[aä]r|maa|a[pbv]r|ma[yig]|mei|ju[nil]|giu|lug|a[uo][gû]|ago|se[pt]"
    r"|o[ckut]t|nov|d[eéi][cz]|янв|фев|ма[ря]|апр|ию[нл]|авг|сен|окт|ноя|дек)[^\W\d]{0,7}\.?"
)
_DAY, _YEAR = r"[0-3]?[0-9](?:st|nd|rd|th|er?|[º°])?", "(?:19|20)[0-9]{2}"
DATE = re.compile(
    rf"(?:(?P<figures>{_YEAR}([-./])[01]?[0-9]\2[0-3]?[0-9]"
    rf"|[0-3]?[0-9]([-./])[0-3]?[0-9]\3(?:{_YEAR}|[0-9]{{2}}))"
    rf"|(?:the )?{_DAY}\.?[-/ ]?(?:of |de )?{_MONTH},?[-/ ]?(?:de )?{_YEAR}"
    rf"|{_MONTH} {_DAY}\.?,? {_YEAR}|{_MONTH}/[0-9]{{2}}"
    rf"|{_YEAR} ?[年년] ?[01]?[0-9] ?[月월] ?[0-3]?[0-9] ?[日일]?)(?![0-9])",
    re.IGNORECASE,
)
# Every date holds one of these, and reaches at most this far from it.
_PART_OF_A_DATE = r"[0-9](?:(?<=[12])[09][0-9]{2}|(?<=/[0-9])[0-9]|[-.][0-9]{1,2}[-.][0-9])"
_DATE_REACH = 40
_MAY_HOLD_DATES = re.compile(
    rf"{_PART_OF_A_DATE}(?:.{{0,{2 * _DATE_REACH}}}?{_PART_OF_A_DATE})*+", re.DOTALL
)
_COMPACT_DATE = re.compile(rf"{_YEAR}[01][0-9][0-3][0-9]\b")
_RECORD = re.compile(
    rf"(?<![a-z])(?:{_RECORD_WORDS}|(?:i was|you were) born|i, [\w ]{{1,40}}, born|residing"
    r"|e-?mail|phone|account|passport|licen[cs]e number)(?![a-z])|\w@\w",
    re.IGNORECASE,
)
_BIOGRAPHY = re.compile(
    r"\b(?:died|death|century|historians?|biograph\w+|anniversary|famous|president of the)\b",
    re.IGNORECASE,
)


def dates_in(text: str) -> Iterator[str]:
    """As `DATE.finditer` finds them, but many times faster on a long text."""
    for part in _MAY_HOLD_DATES.finditer(text):
        around = max(part.start() - _DATE_REACH, 0), part.end() + _DATE_REACH
        yield from (date[0] for date in DATE.finditer(text, *around))


def find_birth_dates(text: str, start: int, end: int) -> Iterator[Span]:
    for label_start, label_end in BIRTH_LABELS.find(text, start, end):
        for position in values_after(text, (label_start, label_end)):
            if date := DATE.match(text, position) or _COMPACT_DATE.match(text, position):
                nearby = Number(text, *date.span()).nearby(120)
                is_prose = _BORN.fullmatch(text, label_start, label_end) and not date.lastgroup
                if _RECORD.search(nearby) or not (is_prose or _BIOGRAPHY.search(nearby)):
                    yield date.span()
