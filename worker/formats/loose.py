"""Values and times as producers write them. One of a useless type counts as absent."""

import math
import re
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec

from evalstream.evaluators.text.jsontext import too_deep, unwrap

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# As seconds this is the year 5138, as milliseconds 1973: the size of a number tells its unit.
_NEXT_UNIT = 10**11
# A date, perhaps with a time. As an epoch, numbers of these lengths are in the 1970s or the 2600s.
_COMPACT = re.compile(r"((?:19|20)\d{6})(\d{4}|\d{6})?")
_MILLISECOND = timedelta(milliseconds=1)

_decode_container = msgspec.json.Decoder(dict | list).decode


def parse_time(value: Any) -> datetime | None:
    """ISO 8601 (UTC unless it says otherwise), or seconds to nanoseconds since the epoch."""
    try:
        if type(value) in (str, int) and (compact := _COMPACT.fullmatch(str(value))):
            value = f"{compact[1]}T{compact[2] or '00'}"
        if isinstance(value, str):
            if value.replace(".", "", 1).isdecimal():
                return _from_epoch(float(value))
            text = value.strip().upper().removesuffix("UTC").removesuffix("GMT").rstrip()
            moment = datetime.fromisoformat(text)
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        return _from_epoch(value) if type(value) in (int, float) else None
    except (ValueError, OverflowError):
        return None


def timestamp(value: Any, fallback_ms: int | None = None) -> str | None:
    """With no more than the milliseconds or microseconds that it needs."""
    moment = None if value is None else parse_time(value)
    if moment is None:
        if fallback_ms is None or not 0 <= fallback_ms < _NEXT_UNIT * 1000:
            return None
        moment = _EPOCH + _MILLISECOND * fallback_ms
    text: str = msgspec.to_builtins(moment)  # several times faster than `isoformat`
    return text.replace("000Z", "Z")


def _from_epoch(number: float) -> datetime | None:
    for per_second in (1, 10**3, 10**6, 10**9):
        if 0 <= number < _NEXT_UNIT * per_second:
            return _EPOCH + timedelta(seconds=number / per_second)
    return None


def label(value: Any) -> str | None:
    if type(value) is str:
        return value or None
    if type(value) is float and value.is_integer():
        value = int(value)  # a column of ids turns to floats in pandas as soon as one is missing
    return str(value) if type(value) is int else None


def unwrap_long(value: Any) -> Any:
    """As `unwrap`, in half the time for a conversation. The evaluators cannot import msgspec."""
    if type(value) is not str:
        return value
    try:
        parsed = _decode_container(value)
    except (msgspec.DecodeError, UnicodeEncodeError, RecursionError):
        return unwrap(value)
    return value if too_deep(parsed) else parsed


def mapping(value: Any) -> dict[str, Any]:
    if not value:
        return {}
    value = unwrap(value)
    return value if isinstance(value, dict) else {}


def objects(value: Any) -> list[dict[str, Any]]:
    """The objects in a list."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def number(value: Any) -> int | float | None:
    if type(value) is str and value.isdecimal() and len(value) < 20:
        return int(value)
    is_number = type(value) is int or (type(value) is float and math.isfinite(value))
    return value if is_number else None


def present(entries: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entries.items() if value is not None}
