"""Email addresses and public IP addresses."""

import re
from collections.abc import Iterator
from ipaddress import ip_address

from evalstream.evaluators.builtin.pii.surroundings import Number, Span

# Thai, Chinese, Japanese and Korean text touches an address without being part of it.
_LETTER = r"[^\W_\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af]"
_SPELT_AT, _SPELT_DOT = r" ?\[at\] ?", r" ?\[dot\] ?"
_DOMAIN = (
    rf"(?P<host>(?:{_LETTER}(?:{_LETTER}|-){{0,62}}+(?:\.|{_SPELT_DOT})){{1,8}})"
    r"(?P<ending>[A-Za-z]{2,24}+|[а-я]{2,6}+)(?![0-9])"
)
_AT_DOMAIN = re.compile(f"@{_DOMAIN}")
_ENCODED_AT_DOMAIN = re.compile(f"%40{_DOMAIN}")
_SPELT_AT_DOMAIN = re.compile(rf"{_SPELT_AT}{_DOMAIN}")
_LONGEST_LOCAL_PART = 64
_LOCAL_PART_BACKWARDS = re.compile(rf"(?:{_LETTER}|[-_+%]|[.'](?={_LETTER}))+")

_COMMON_ENDINGS = frozenset({"com", "org", "net", "edu", "gov", "mil", "int", "info", "biz"})
_FILE_ENDING = re.compile("png|jpe?g|gif|svg|webp|pdf|css|js|json|ts|txt|html|service|tgz|patch")
# A blank for the reader to fill in. A name at example.com may stand for a real person's.
_PLACEHOLDER = re.compile(
    r"your[-_.]?(?:e-?mail|name|user(?:name)?|address)(?:[-_.]\w+)?", re.IGNORECASE
)
# As in `pkg@1.0.0-beta.rc` and `x@self.weight`.
_VERSION_OR_MATRIX = re.compile(r"v?[0-9]+\.[0-9]|(?:self|np|torch)\.")
# A login on a host: in a URL, after a remote-shell command, or as a fediverse handle.
_LOGIN_BEFORE = re.compile(
    r"(?://(?:[^\s/:]*:[^\s/]*)?|@|\b(?:ssh|scp|sftp|rsync|ssh-copy-id) (?:-\w+ (?:\S+ )?)*)\Z"
)
_REMOTE_PATH = re.compile(r":[~/]")


def find_emails(text: str) -> Iterator[Span]:
    return _find(_AT_DOMAIN, text)


def find_encoded(text: str) -> Iterator[Span]:
    return _find(_ENCODED_AT_DOMAIN, text)


def find_spelt_out(text: str) -> Iterator[Span]:
    return _find(_SPELT_AT_DOMAIN, text)


def as_address(match: str) -> str:
    """A match as a mail program would take it."""
    if "%40" in match or "[at]" in match:  # it may be a whole conversation
        match = re.sub(f"%40|{_SPELT_AT}", "@", match)
    return re.sub(_SPELT_DOT, ".", match) if "[dot]" in match else match


def _find(at_domain: re.Pattern[str], text: str) -> Iterator[Span]:
    for domain in at_domain.finditer(text):
        at = domain.start()
        before = text[max(at - _LONGEST_LOCAL_PART, 0) : at]
        backwards = _LOCAL_PART_BACKWARDS.match(before[::-1])
        local = backwards[0][::-1].lstrip("-_") if backwards else ""
        start = at - len(local)
        if local and _is_mailbox(local, domain) and not _is_login(text, start, domain.end()):
            yield start, domain.end()


def _is_mailbox(local: str, domain: re.Match[str]) -> bool:
    host, ending = domain["host"], domain["ending"].lower()
    if local == "git" or _PLACEHOLDER.fullmatch(local) or _FILE_ENDING.fullmatch(ending):
        return False
    if ending in _COMMON_ENDINGS:
        return True
    if _VERSION_OR_MATRIX.match(host) or domain.string.startswith("(", domain.end()):
        return False
    return len(ending) == 2 or (len(local) > 1 and len(host) > 3)


def _is_login(text: str, start: int, end: int) -> bool:
    return bool(
        _REMOTE_PATH.match(text, end) or _LOGIN_BEFORE.search(text, max(start - 48, 0), start)
    )


_V4 = re.compile(r"(?<![A-Za-z0-9])(?<![0-9]\.)(?:[0-9]{1,3}\.){3}[0-9]{1,3}")
_V4_CONTINUES = re.compile(r"[A-Za-z0-9]|\.[0-9]|\.in-addr|-[A-Za-z]")
# Public addresses lie in 2000::/3. A prefix, which ends in `::`, is a network and not a host.
_V6 = re.compile(
    r"(?<![A-Za-z0-9])[23][0-9a-f]{3}(?:::?[0-9a-f]{1,4}+){2,7}+(?![A-Za-z0-9]|::|:[0-9a-f])",
    re.ASCII | re.IGNORECASE,
)
# As in `numpy==1.2.3.4`, `Chrome/118.0.59.70` and `pkg-1.2.3.4`.
_PACKAGE_BEFORE = re.compile(r"(?<=[=<>~]=)|(?<=[a-z][-/_])(?<!ip.)", re.IGNORECASE)
# Versions and section numbers have small parts; few addresses have only such parts.
_SMALL = 32
_NETWORK_WORDS = frozenset(
    {"ip", "ips", "addr", "address", "addresses", "host", "dns", "nameserver", "gateway", "proxy"}
    | {"ping", "ssh", "http", "https", "connect", "connected", "connection", "login"}
)


def find_v4(run: Number) -> Iterator[Span]:
    for match in _V4.finditer(run.text, run.start, run.end):
        number = Number(run.text, *match.span())
        if _is_public(number.written) and _reads_as_host(number):
            yield number.span


def find_v6(text: str, start: int) -> Iterator[Span]:
    match = _V6.match(text, start)
    if match and _is_public(match[0]):
        yield match.span()


def _reads_as_host(number: Number) -> bool:
    parts = [int(part) for part in number.written.split(".")]
    text = number.text
    if _PACKAGE_BEFORE.match(text, number.start) or _V4_CONTINUES.match(text, number.end):
        return False
    is_network = parts[3] == 0 and (parts[2] == 0 or text.startswith("/", number.end))
    if is_network or (max(parts) < _SMALL and _NETWORK_WORDS.isdisjoint(number.words_before())):
        return False
    return number.context().named != "version"


def _is_public(written: str) -> bool:
    try:
        address = ip_address(written)
    except ValueError:
        return False
    return address.is_global and not address.is_multicast
