"""The table of input formats, the config keys that choose among them, and reading by it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from evalstream.worker.formats import framed, native, otlp, reasons
from evalstream.worker.formats.framed import ciphertext, frames
from evalstream.worker.formats.readers import langfuse_export, long_history, lookalikes, provider
from evalstream.worker.formats.record import (
    MAX_RECORD_BYTES,
    Decoded,
    Fields,
    Headers,
    OtherFormat,
    Record,
    Schema,
    Unreadable,
    as_object,
    parse_json,
)

# By their names in the config. `auto` takes the first that recognises a record.
FORMATS = {
    "otlp": otlp.FORMAT,
    "mapped": native.MAPPED,
    "langfuse": langfuse_export.FORMAT,
    "evalstream": native.FORMAT,
    "provider": provider.FORMAT,
}
# What to do about each reason that leaves a model call unscored.
ADVICE = reasons.ADVICE | {
    reason: advice for each in FORMATS.values() for reason, advice in each.advice.items()
}
# Those whose call may well be scored from another record. Only counting both can tell.
TWIN_REASONS = frozenset(reason for each in FORMATS.values() for reason in each.twins)

if TYPE_CHECKING:
    FormatName = str
else:
    FormatName = Literal["auto", *FORMATS]  # the config's reader allows what the type lists

_CANDIDATES = {"auto": tuple(FORMATS.values())} | {name: (each,) for name, each in FORMATS.items()}
_KEYS = ("output", *native.KEYS)
_WITH_PARTS = ("metadata", "metrics", "item_metadata", "expected_scores")


@dataclass
class FormatSettings:
    format: FormatName = "auto"
    fields: Fields = field(default_factory=dict)
    max_record_mib: int = 8

    def __post_init__(self) -> None:
        if not 1 <= self.max_record_mib <= MAX_RECORD_BYTES >> 20:
            raise ValueError(f"max_record_mib must be from 1 to {MAX_RECORD_BYTES >> 20}")
        if self.fields and self.format not in ("auto", "mapped"):
            raise ValueError(f"fields needs the format auto or mapped, not {self.format}")
        if (self.fields or self.format == "mapped") and "output" not in self.fields:
            raise ValueError("fields needs the path of the answer, as in {output: data.reply}")
        for target, path in self.fields.items():
            key, _, part = target.partition(".")
            if key not in (_WITH_PARTS if part else _KEYS):
                known = ", ".join([*_KEYS, *(f"{each}.NAME" for each in _WITH_PARTS)])
                raise ValueError(f"fields: {target!r} is unknown; expected one of: {known}")
            if not path or path.startswith("$.") or "[" in path:
                example = "expected a dotted path such as data.choices.0.text"
                raise ValueError(f"fields.{target}: {example}, not {path!r}")

    @property
    def takes_native_events(self) -> bool:
        return not self.fields and self.format in ("auto", "evalstream")


def decode(record: Record, settings: FormatSettings) -> Decoded:
    """Raises Unreadable."""
    value = record.value
    if value is None:
        return Decoded("tombstone", passed_over=[reasons.TOMBSTONE])
    if len(value) > settings.max_record_mib << 20:
        limit = f"{settings.max_record_mib} MiB (input.max_record_mib)"
        raise lookalikes.named(Unreadable("too_large", f"larger than the limit of {limit}"), value)
    if record.schema:
        return _read_framed(value, record, record.schema, settings)
    if record.headers:
        return _read_without_schema(value, record, record.headers, settings)
    try:
        return _read_plain(value, record, settings)
    except Unreadable as error:
        raise frames.why_unread(value, None) or error from None


def _read_framed(value: bytes, record: Record, schema: Schema, settings: FormatSettings) -> Decoded:
    rules = framed.Rules(settings.fields, settings.max_record_mib)
    content = framed.content(value, record.headers, schema, rules)
    if isinstance(content, bytes):
        decoded = _read_plain(content, record, settings)
    else:
        decoded = _read_json(content, record, settings)
    if schema.encrypts:
        ciphertext.withhold(decoded)
    framed.refuse_binary_answers(decoded)
    decoded.format += f" in {schema.kind}"
    return decoded


def _read_without_schema(
    value: bytes, record: Record, headers: Headers, settings: FormatSettings
) -> Decoded:
    """JSON under a header needs no schema, unless only that can say whether it is encrypted."""
    if frames.opens_like_json(value):  # a bare Protobuf message could pass for OTLP
        decoded = _read_plain(value, record, settings)
        if not any(ciphertext.is_ciphertext(o.answer.text or "") for o in decoded.observations):
            return decoded
    problem = frames.why_unread(value, headers)
    assert problem, "a record keeps only the headers that name a schema"
    raise problem


def _read_plain(value: bytes, record: Record, settings: FormatSettings) -> Decoded:
    for each in _CANDIDATES[settings.format]:
        if each.read_bytes and (decoded := each.read_bytes(value, record)):
            return decoded
    is_long = len(value) >= long_history.SHORTEST_BYTES
    if is_long and settings.takes_native_events and (decoded := long_history.read(value, record)):
        return decoded
    document = None
    try:
        document = parse_json(value)
        return _read_json(document, record, settings)
    except Unreadable as error:
        raise lookalikes.named(error, value, document) from None


def _read_json(document: Any, record: Record, settings: FormatSettings) -> Decoded:
    fields = settings.fields
    if type(document) is dict:
        if type(document.get("output")) is not str:
            lookalikes.refuse_columns(document)
        for each in _CANDIDATES[settings.format]:
            if each.recognises(document, fields):
                checked = document if each.limits_depth else as_object(document)
                try:
                    return each.read(checked, record, fields)
                except OtherFormat:
                    continue
    # Reading it says what is missing.
    expected = FORMATS.get(settings.format) or (native.MAPPED if fields else native.FORMAT)
    return expected.read(as_object(document), record, fields)
