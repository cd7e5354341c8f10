"""Checking the arguments of a public function against its annotations, so that a wrong kind gets a clear error.

A "kind" is an annotation, such as `int`, `str | None` or `Sequence[int]`. The check is lenient where Python's users
are: any real number serves for a float, and anything that can be iterated for a Sequence.
"""

import dataclasses
import functools
import inspect
import os
import reprlib
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import islice
from numbers import Integral, Real
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, ParamSpec, TypeVar, Union, get_args, get_origin

from reroll.errors import RerollError

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

ITEMS_CHECKED = 100  # only the first items of a collection are checked, since it may be very long
# For some annotations, the wider class whose instances are accepted.
_ALIKE: dict[type, type | UnionType] = {float: Real, Path: os.PathLike, bytes: bytes | bytearray | memoryview}
_NAMES: dict[object, str] = {
    int: "a whole number",
    float: "a number",
    bool: "True or False",
    str: "text",
    bytes: "bytes",
    Path: "a path",
    NoneType: "None",
    Callable: "a function",
    Mapping: "a dict",
}


def checks_kinds(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """A decorator that passes each argument through `of_kind`.

    Do not use it on a function that filters call, since the compiler would have to translate the check too.
    """
    names = list(inspect.signature(function).parameters)

    def checked(name: str, value: object) -> Any:
        return of_kind(name, value, function.__annotations__.get(name, object))

    @functools.wraps(function)
    def checking(*arguments: Any, **keywords: Any) -> Result:
        given = (*map(checked, names, arguments), *arguments[len(names) :])
        return function(*given, **{name: checked(name, value) for name, value in keywords.items()})

    return checking


def check_fields(record: Any) -> None:
    """Pass each field of a frozen dataclass through `of_kind`. Call this in its `__post_init__`."""
    for field in dataclasses.fields(record):
        object.__setattr__(record, field.name, of_kind(field.name, getattr(record, field.name), field.type))


def of_kind(name: str, value: object, kind: object) -> Any:
    """Return the value if it is of that kind, and raise a RerollError that names it if not.

    Where an int is wanted, 1e6 and NumPy's integers are converted to one.
    """
    options = _options(kind)
    if any(_fits(value, option) for option in options):
        return value
    if int in options and (isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())):
        return int(value)
    *others, last = dict.fromkeys(map(_described, options))
    wanted = f"{', '.join(others)} or {last}" if others else last
    raise RerollError(f"`{name}` must be {wanted}, and not {reprlib.repr(value)}.")


def _options(kind: object) -> tuple[object, ...]:
    """The members of a union, or else the annotation alone."""
    return get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,)


def _fits(value: object, kind: object) -> bool:
    cls, parts = get_origin(kind) or kind, get_args(kind)
    if cls is Literal:
        return isinstance(value, str) and value in parts
    if cls is Any or not isinstance(cls, type):  # such as a name in quotes
        return True
    if cls is type:
        return isinstance(value, type) and issubclass(value, parts or object)
    if cls is bool:
        return not isinstance(value, str)  # "no" would be true
    if not _is_collection(cls):
        return isinstance(value, _ALIKE.get(cls, cls))
    if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
        return False
    items = islice(value, ITEMS_CHECKED) if parts and isinstance(value, list | tuple | set) else ()
    return all(any(_fits_item(item, option) for option in _options(parts[0])) for item in items)


def _fits_item(item: object, kind: object) -> bool:
    if isinstance(kind, type) and issubclass(kind, tuple):  # a plain tuple serves for a named one
        return isinstance(item, tuple)
    return isinstance(item, Integral) if kind is int else _fits(item, kind)


def _is_collection(cls: type) -> bool:
    """Whether the class is an abstract collection of items, such as Sequence or Iterable."""
    return cls is Iterable or (inspect.isabstract(cls) and issubclass(cls, Collection) and not issubclass(cls, Mapping))


def _described(kind: Any) -> str:
    """The annotation in words, such as "a whole number"."""
    cls, parts = get_origin(kind) or kind, get_args(kind)
    if cls is Literal:
        return ", ".join(map(repr, parts))
    if cls is type:
        return f"a subclass of {parts[0].__name__}"
    if cls in _NAMES:
        return _NAMES[cls]
    if _is_collection(cls):
        if not parts or parts[0] in (Any, object):
            return "a list"
        return f"a list whose items are each {' or '.join(map(_described, _options(parts[0])))}"
    return f"{'an' if cls.__name__[0] in 'AEIOU' else 'a'} {cls.__name__}"
