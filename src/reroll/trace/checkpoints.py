"""A checkpoint's value as text. Unlike an argument, all of it counts, however large or deep."""

import re
from collections import OrderedDict, deque
from enum import Enum
from hashlib import sha256
from random import Random, SystemRandom
from typing import Any

from reroll.trace.recorder.describing import MAX_DEPTH, NUMBERS, SHOWN, attributes, describe, public_items


def in_full(state: object) -> str:
    """Return a short outline of the state, and a digest of the whole.

    The digest goes breadth first, so that long chains need no recursion. An object that is met again counts as a
    reference to its first meeting, which ends cycles. Sets and dicts go in the order of their descriptions, which is
    the same in every run.
    """
    digest, pending = sha256(), deque([state])
    seen: dict[int, tuple[int, object]] = {}  # by id: a number, and the value itself, so that no other takes its id
    while pending:
        value = pending.popleft()
        if type(value) in NUMBERS or type(value) in (str, bytes):
            text = hex(value) if type(value) is int else repr(value)
        elif id(value) in seen and not isinstance(value, tuple | frozenset):
            text = f"@{seen[id(value)][0]}"
        elif (parts := _parts(value)) is not None:
            if not isinstance(value, tuple | frozenset):
                seen[id(value)] = len(seen), value
            text = f"{type(value).__name__} {len(parts)}"
            pending += parts
        elif isinstance(value, Enum) or type(value).__module__ in ("builtins", "numpy"):
            text = f"{describe(value)} {getattr(value, 'shape', '')}"
        else:  # a Rect, a Vector2 or a Decimal, which only its own repr can read
            text = re.sub(r"0x[0-9a-fA-F]+", "", repr(value))
        digest.update(f"{text},".encode(errors="replace"))
    return f"{_outline(state)} #{digest.hexdigest()[:12]}"


def _outline(value: Any, depth: int = 0) -> str:
    """Show the value's numbers, and a dict's own keys. Of text, which may be a password, only the type shows."""
    kind = type(value)
    if kind in NUMBERS or isinstance(value, Enum | int | float):
        return describe(value)
    if depth > MAX_DEPTH:
        return f"<{kind.__name__}>"
    if kind is dict and not depth:
        entries = [
            f"{describe(key) if type(key) is str else _outline(key, 1)}: {_outline(item, 1)}"
            for key, item in public_items(value)
        ]
        return f"{{{_abridged(sorted(entries), len(entries))}}}"
    if kind is list or kind is tuple:
        items = _abridged([_outline(item, depth + 1) for item in value[:SHOWN]], len(value))
        return f"[{items}]" if kind is list else f"({items})"
    return f"<{kind.__name__}>"


def _abridged(texts: list[str], count: int) -> str:
    return ", ".join(texts if count <= SHOWN else [*texts[:SHOWN], f"and {count - SHOWN} more"])


def _parts(value: object) -> list[object] | None:
    """Return the values that make up a container, an object or a generator, or None if it cannot be taken apart."""
    own = [part for pair in sorted(attributes(value).items()) for part in pair]
    if isinstance(value, dict):
        keys = value if isinstance(value, OrderedDict) else sorted(value, key=describe)
        return [part for key in keys for part in (key, value[key])] + own
    if isinstance(value, set | frozenset):
        return sorted(value, key=describe) + own
    if isinstance(value, list | tuple | deque):
        return [*value, *own]
    if isinstance(value, Random) and not isinstance(value, SystemRandom):
        return [value.getstate()]
    if bits := getattr(value, "_bit_generator", None):  # NumPy's
        return [bits.state]
    return own or None
