"""Describes a value as one short line, which is the same in every run in which the value is.

None of the program's own code is called, since that could draw or change something. That is why methods are called on
the base class, as in `tuple.__iter__(value)`. Sets and dicts are sorted, and no memory address appears. Traces get
attached to bug reports, so an object shows only its class and a digest.

A long sequence is abridged to `[1, 2, 3, ... 120 items #order/bag]`. The digest `order` is of its items in order, and
`bag` is of them in any order, so `diff` can tell a reordering from a change of contents.

`describe` is the entry, and only adds caches for lists and tuples. `_text` chooses by type:

    a number, a string, an enum    as `repr` shows it, or with a digest if it is long
    a list, a tuple or a deque     `_sequence`, and past its limits `_long_text`
    a NumPy array                  `_array`
    a set or a dict                `_unordered`: `{1, 2}` for a set, and `{#9f3a01bc}` for a dict
    any other object               `_object`: `Monster(#9f3a01bc)`

To describe another type, add a branch to `_text` or `_composite`. A cache must give the text that `_text` would. The
abridged forms are parsed by `logs.values` and looked for by `diff._SAMPLED_MARKS`, which must change with them.
"""

from __future__ import annotations

import marshal
import re
import sys
import weakref
from collections import deque
from collections.abc import Iterable
from enum import Enum
from functools import lru_cache
from hashlib import blake2s
from itertools import chain
from types import MemberDescriptorType, ModuleType
from typing import Any, Union
from zlib import adler32, crc32

NUMBERS = frozenset({int, float, bool, type(None)})

# These limits keep lines short and draws fast. Each affects the text, so traces that are made with different values
# no longer compare. A sequence is *plain* if it holds only numbers and strings.
SHOWN = 8  # items that are written in full
FIRST_SHOWN = 3  # items that an abridged sequence still shows
MAX_CHARACTERS = 200  # of a string, or of the items that are written in full
MAX_INTEGER_BITS = 512
# A sequence with more items than these gets the cheaper digests of `_long_text`.
MAX_PLAIN_ITEMS, MAX_OTHER_ITEMS = 2000, 256
MAX_NESTED_PLAIN_ITEMS, MAX_NESTED_ITEMS = 64, 16  # for a sequence inside another value
SAMPLED, SAMPLED_WHEN_NESTED = 32, 4  # objects of a long sequence that are described anew at each draw
MAX_ATTRIBUTES, MAX_ATTRIBUTES_READ = 12, 48  # of an object: those in its digest, and those they are chosen from
MAX_DEPTH = 3  # of values inside values
MAX_ORDINARY_INTEGER = 10**9  # A larger attribute is probably a Unix time or an id, and differs between runs.

# The caches keep the program's sequences alive, so they are small.
MAX_RECENT, MAX_RECENT_LONG = 256, 8

_Sequence = Union[list[Any], tuple[Any, ...]]

_HEAP_TYPE = 1 << 9  # CPython's flag for a class that is made at run time, as those written in Python are
_PLAIN = NUMBERS | {str}
# An address as it ends a default `repr`, or one of 48 bits anywhere.
_ADDRESS = re.compile(r"\b0x[0-9a-fA-F]{7,16}\b(?=>)|\b0x0*[5-9a-fA-F][0-9a-fA-F]{11}\b")
_UUID_OR_TIME = re.compile(r"[0-9a-f]{8}-?[0-9a-f]{4}|\d\d:\d\d:\d\d")
_SECRET_NAME = re.compile(
    r"passw|passphrase|pwd|secret|credential|(api|private|access|auth|session)_?(key|token)", re.I
)
_NOT_CACHED = None, None, ""
_recent: dict[int, tuple[object, object, str]] = {}  # by a sequence's id: the sequence, a copy of it, and its text
_recent_long: dict[int, tuple[object, object, str]] = {}  # the same for long sequences
_first_seen: dict[int, str] = {}  # by the id of a living object in a long sequence: its text when it was first met
_watches: dict[int, weakref.ref[object]] = {}  # Each removes its object from `_first_seen` when the object dies.


def arguments(given: tuple[object, ...], keywords: dict[str, object]) -> str:
    """Describe a call's arguments. NumPy's `out` is left out, since it holds only old contents."""
    if len(given) == 1 and not keywords:
        return describe(given[0])
    return ", ".join(
        [*map(describe, given), *(f"{name}={describe(value)}" for name, value in keywords.items() if name != "out")]
    )


def describe(value: Any) -> str:
    """Return the value's text. This is the hot path, so the text of a plain list or tuple is cached."""
    kind = type(value)
    try:
        if kind is not list and kind is not tuple:
            return repr(value) if kind is float else _text(value, 0)
        cached, items, text = _recent.get(id(value), _NOT_CACHED)  # a table is drawn from again and again
        if cached is value and items == value:
            return text
        if len(value) > MAX_PLAIN_ITEMS:
            return _long(value)
        if not _PLAIN.issuperset(map(type, value)):
            return _long(value) if len(value) > MAX_OTHER_ITEMS else _text(value, 0)
        # `repr` is fastest, but will not do for many items, a long text, or a string that may hold an address.
        text = repr(value) if len(value) <= SHOWN else ""
        if not text or len(text) > MAX_CHARACTERS or "0x" in text:
            text = _text(value, 0)
        if len(_recent) > MAX_RECENT:
            _recent.clear()
        _recent[id(value)] = value, value[:], text
        return text
    except Exception:  # another thread changed it, or the stack is full
        return f"<{kind.__name__}>"


def _long(items: _Sequence) -> str:
    """Describe a long list or tuple. Comparing it with a copy costs far less than digesting it again."""
    cached, copy, text = _recent_long.get(id(items), _NOT_CACHED)
    if cached is items and (copy is items or copy == items):
        return text
    _recent_long.pop(id(items), None)
    data = _packed(items)
    text = _long_text(items, type(items), 0, data)
    copy = items[:] if data else _copy_of_rows(items)
    if copy is not None:
        if len(_recent_long) >= MAX_RECENT_LONG:
            del _recent_long[next(iter(_recent_long))]
        _recent_long[id(items)] = items, copy, text
    return text


def _copy_of_rows(items: _Sequence) -> _Sequence | None:
    """Copy a table whose rows hold only numbers and strings.

    Return None for any other sequence, since a copy would keep the program's objects alive.
    """
    kind, *others = set(map(type, items))
    is_record = issubclass(kind, tuple) and hasattr(kind, "_fields") and kind.__eq__ is tuple.__eq__
    if others or not (kind is dict or kind is list or is_record):
        return None
    rows: Iterable[Iterable[object]] = items
    if kind is dict:
        rows = chain(items, map(dict.values, items))  # the keys, and then the values
    elif is_record:
        rows = map(tuple.__iter__, items)
    if not _PLAIN.issuperset(map(type, chain.from_iterable(rows))):
        return None
    return items[:] if is_record else type(items)(row.copy() for row in items)


def _packed(items: _Sequence) -> bytes:
    """Serialise numbers, strings or tuples of them, without a step in Python for each.

    Return no bytes if there are other items, or strings that may hold addresses.
    """
    kinds = set(map(type, items))
    if kinds == {tuple}:
        kinds = set(map(type, chain.from_iterable(items)))
    if not kinds <= _PLAIN:
        return b""
    data = marshal.dumps(items, 2)  # Later versions also record which items are the same object.
    return b"" if str in kinds and b" 0x" in data else data


def _long_text(items: _Sequence, kind: type, depth: int, data: bytes) -> str:
    """Abridge a long sequence. `data` is its packed form, or empty if it has none.

    Every item counts in the digest of the order, so that any swap shows.
    """
    sample = ""
    if not data:
        stride = max(len(items) // (SAMPLED_WHEN_NESTED if depth else SAMPLED), 1)
        sample = ", ".join(_text(item, depth + 1) for item in items[::stride])
        if depth < 2:  # Lists that hold each other would take for ever.
            data = "\n".join(_item_texts(items, depth + 1)).encode(errors="replace")
    order = crc32(data, crc32(sample.encode(errors="replace")))
    # Adler-32's low half is the sum of the bytes, which no order changes. It is weak, but only chooses a cause's name.
    bag = f"{adler32(data) & 0xFFFF:04x}" if data else ""
    joined = _abridged([_text(item, depth + 1) for item in items[:FIRST_SHOWN]], len(items), f"{order:08x}", bag)
    return f"({joined})" if kind is tuple else f"[{joined}]"


def _item_texts(items: _Sequence, depth: int) -> list[str]:
    """A text for each item. An object keeps its first one, since describing thousands at each draw is too slow."""
    known = map(_first_seen.get, map(id, items))
    return [text or _first_text(item, depth) for text, item in zip(known, items)]


def _first_text(item: object, depth: int) -> str:
    """Describe an item, and remember the text for as long as it lives if it is an object of the program's."""
    text, key = _text(item, depth), id(item)
    kind = type(item)
    if kind.__flags__ & _HEAP_TYPE and kind.__weakrefoffset__ and not issubclass(kind, (list, dict, set, deque)):
        texts, watches = _first_seen, _watches  # The globals may be gone when the last objects die.
        watches[key] = weakref.ref(item, lambda _: (texts.pop(key, None), watches.pop(key, None)))
        texts[key] = text
    return text


def digest(text: str) -> str:
    return f"{crc32(text.encode(errors='replace')):08x}"


def _text(value: Any, depth: int) -> str:
    """Describe a value that lies `depth` levels inside the one that was asked about."""
    kind = type(value)
    if kind is int and value.bit_length() > MAX_INTEGER_BITS:
        return f"<{value.bit_length()} bits #{digest(hex(value))}>"
    if kind in NUMBERS or kind is range or kind is complex:
        return repr(value)
    if kind is str or kind is bytes or kind is bytearray:
        text = _ADDRESS.sub("0x", value) if kind is str and "0x" in value else value
        if len(text) <= MAX_CHARACTERS:
            return repr(text)
        return f"<{text[:20]!r}... {len(text)} long #{digest(repr(text))}>"
    if issubclass(kind, Enum):
        return f"{kind.__name__}.{value._name_}"
    for base in (int, float, str):
        if issubclass(kind, base):
            return base.__repr__(value)[:MAX_CHARACTERS]
    numpy = sys.modules.get("numpy")
    if numpy and hasattr(numpy, "ndarray") and issubclass(kind, (numpy.ndarray, numpy.generic)):
        return _array(numpy, numpy.asarray(value), depth)
    if depth > MAX_DEPTH:
        return f"<{kind.__name__}>"
    return _composite(value, depth)


def _composite(value: Any, depth: int) -> str:
    kind = type(value)
    if kind is not tuple and issubclass(kind, tuple) and hasattr(kind, "_fields"):
        return _with_digest(kind, zip(kind._fields, tuple.__iter__(value)), depth)
    for sequence in (list, tuple, deque):
        if issubclass(kind, sequence):
            return _sequence(value if kind in (list, tuple) else list(sequence.__iter__(value)), sequence, depth)
    for collection in (dict, set, frozenset):
        if issubclass(kind, collection):
            return _unordered(value, collection, depth)
    return _object(value, depth)


def _sequence(items: _Sequence, kind: type, depth: int) -> str:
    size = len(items)
    is_plain = size <= MAX_PLAIN_ITEMS and _PLAIN.issuperset(map(type, items))
    if depth:
        limit = MAX_NESTED_PLAIN_ITEMS if is_plain else MAX_NESTED_ITEMS
    else:
        limit = MAX_PLAIN_ITEMS if is_plain else MAX_OTHER_ITEMS
    if size > limit:
        return _long_text(items, kind, depth, _packed(items))
    texts = [_text(item, depth + 1) for item in items]
    joined = ", ".join(texts)
    if size > SHOWN or len(joined) > MAX_CHARACTERS:
        joined = _abridged(texts[:FIRST_SHOWN], size, digest(joined), digest(", ".join(sorted(texts))))
    return f"({joined})" if kind is tuple else f"[{joined}]"


def _abridged(first: list[str], size: int, order: str, bag: str) -> str:
    while first and sum(map(len, first)) > MAX_CHARACTERS:
        first.pop()
    return ", ".join([*first, f"... {size} items #{order}/{bag}"])


def _unordered(value: Any, base: Any, depth: int) -> str:
    """Describe a dict or a set. `base` is the built-in class that the value is an instance of."""
    size = base.__len__(value)
    limit = MAX_NESTED_ITEMS if depth else MAX_OTHER_ITEMS
    if size > limit:  # No sample is taken, since it would depend on the items' order.
        return f"{{... {size} items}}"
    if base is dict:
        entries = sorted(f"{_text(key, depth + 1)}: {_text(item, depth + 1)}" for key, item in public_items(value))
        return f"{{{_private_digest(', '.join(entries))}}}"  # a dict often stands for an object
    return _set_text([_text(item, depth + 1) for item in base.__iter__(value)])


def _set_text(texts: list[str]) -> str:
    texts.sort()
    joined = ", ".join(texts)
    if len(texts) > SHOWN or len(joined) > MAX_CHARACTERS:
        joined = _abridged(texts[:FIRST_SHOWN], len(texts), digest(joined), digest(joined))
    return f"{{{joined}}}"


def _array(numpy: ModuleType, array: Any, depth: int) -> str:
    if array.size <= SHOWN or array.dtype.hasobject or array.dtype.names:  # records have bytes that mean nothing
        return _text(array.tolist(), depth)
    has_bag = array.ndim == 1 and array.size <= MAX_PLAIN_ITEMS and array.dtype.kind in "biufU"
    bag = f"{crc32(numpy.sort(array).tobytes()):08x}" if has_bag else ""
    first = [_text(item, depth + 1) for item in array.flat[:FIRST_SHOWN].tolist()]
    return f"[{_abridged(first, array.size, format(crc32(array.tobytes()), '08x'), bag)}]"


def attributes(value: object) -> dict[str, object]:
    """The attributes of an instance of a class written in Python, read without running its hooks."""
    kind = type(value)
    if not kind.__flags__ & _HEAP_TYPE or issubclass(kind, (type, Enum, ModuleType)):
        return {}
    if kind.__module__ in ("uuid", "random"):  # Their attributes differ between runs.
        return {}
    found: dict[str, object] = {}
    if kind.__dictoffset__:
        found.update(object.__getattribute__(value, "__dict__"))
    for cls in kind.__mro__:
        for name, slot in vars(cls).items() if "__slots__" in vars(cls) else ():
            if type(slot) is MemberDescriptorType:
                try:
                    found[name] = slot.__get__(value)
                except AttributeError:
                    continue
    return found


def _is_time_or_id(item: object) -> bool:
    if type(item) is int:
        return abs(item) > MAX_ORDINARY_INTEGER
    return type(item) is str and bool(_UUID_OR_TIME.search(item[:MAX_CHARACTERS]))


def _object(value: Any, depth: int) -> str:
    """Describe an object by its class and a digest of the attributes that tell it from others of that class.

    Reals are used only if there is nothing else, since they are often times.
    """
    if type(value) in (type, type(describe), type(len)):
        return f"<{value.__name__}>"
    if type(value).__module__.startswith("pathlib"):
        return f"Path({str(value)!r})"
    own = list(attributes(value).items())[:MAX_ATTRIBUTES_READ]
    identifying = [
        (name, item)
        for name, item in own
        if issubclass(type(item), (str, int, tuple, Enum)) and not _is_time_or_id(item)
    ]
    identifying = identifying or [(name, item) for name, item in own if type(item) is float]
    return _with_digest(type(value), identifying[:MAX_ATTRIBUTES], depth)


def _with_digest(kind: type, fields: Iterable[tuple[str, object]], depth: int) -> str:
    inside = ", ".join(f"{name}={_text(item, depth + 1)}" for name, item in fields if not is_secret_name(name))
    return f"{kind.__name__}({_private_digest(inside) if inside else ''})"


def _private_digest(text: str) -> str:
    """A digest that does not give a short text away, as a CRC would."""
    return "#" + blake2s(text.encode(errors="replace"), digest_size=4).hexdigest()


@lru_cache(maxsize=4096)
def is_secret_name(name: str) -> bool:
    """Whether the name suggests a secret.

    Its value stays out of digests too, since guesses could be tried against those.
    """
    return bool(_SECRET_NAME.search(name))


def public_items(mapping: dict[object, object]) -> list[tuple[object, object]]:
    return [(key, item) for key, item in list(dict.items(mapping)) if not (type(key) is str and is_secret_name(key))]
