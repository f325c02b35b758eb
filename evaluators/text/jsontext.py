"""JSON as producers really write it: with NaN, cut-off emoji, and JSON inside strings."""

import gc
import json
import math
import re
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]  # an object

MAX_DEPTH = 200

_CONTAINERS = frozenset({dict, list})
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_OPENS_CONTAINER = re.compile(r"\s*[\[{]")


def parse(text: str) -> Any:
    """Parse JSON, allowing NaN. Half an emoji becomes U+FFFD, since it cannot be encoded.

    Raises ValueError or RecursionError.
    """
    value = json.loads(text)
    if _SURROGATE_ESCAPE.search(text):
        return json.loads(_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))
    return value


def unwrap(value: Any) -> Any:
    """The object or array that a string of JSON holds. Any other value is returned as it is."""
    if not isinstance(value, str) or not _OPENS_CONTAINER.match(value):
        return value
    try:
        parsed = parse(value)
    except (ValueError, RecursionError):
        return value
    return value if too_deep(parsed) else parsed


def is_missing(value: Any) -> bool:
    """Null, or the NaN that pandas writes for it."""
    return value is None or (isinstance(value, float) and math.isnan(value))


def too_deep(value: Any, within: int = 0) -> bool:
    """For JSON's values only. `within` is the number of containers that it will be put in."""
    level = [value]
    for _ in range(MAX_DEPTH - within):
        # The collector lists what containers hold ten times faster than a loop does.
        if not (level := gc.get_referents(*level)):
            return False
    return not _CONTAINERS.isdisjoint(map(type, level))


def strings(value: Any) -> Iterator[str]:
    """The string values of a structure, in order, without its keys."""
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            yield item
        elif isinstance(item, dict):
            pending.extend(reversed(item.values()))
        elif isinstance(item, list):
            pending.extend(reversed(item))


def first(holder: dict[str, Any], *keys: str) -> Any:
    """The value under the first of the keys that has one."""
    for key in keys:
        if (value := holder.get(key)) is not None:
            return value
    return None


def leaves(value: Any, *, sort_keys: bool = False) -> Iterator[Any]:
    """The strings, numbers, booleans and nulls of a structure, in order, without its keys."""
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            values = [item[key] for key in sorted(item)] if sort_keys else item.values()
            pending.extend(reversed(values))
        elif isinstance(item, list):
            pending.extend(reversed(item))
        else:
            yield item


def has_nan(value: Any) -> bool:
    """Whether it holds a NaN or an infinity, which strict JSON does not have."""
    return any(isinstance(leaf, float) and not math.isfinite(leaf) for leaf in leaves(value))


def recorded_list(value: Any) -> list[Any] | None:
    """A list in metadata. Tracing libraries often flatten one to JSON text or `a, b`."""
    value = unwrap(value)
    if isinstance(value, list):
        return value
    # Text that still opens a list is JSON that was cut short.
    if isinstance(value, str) and not value.lstrip().startswith(("[", "{")):
        return [item for item in map(str.strip, value.split(",")) if item] or None
    return None
