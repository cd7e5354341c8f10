"""What the front end knows about a value without running the filter, and how two such facts combine.

A type is a set of values. `join` gives one that holds two others, and `leaves` says how a value of a type is held in
machine values.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from reroll.compiler.ir.node import Kind

if TYPE_CHECKING:
    from reroll.compiler.ir.heap import Heap

MAX_ITEMS = 2**27  # in one container
# A range that is this many bits smaller than an open one does not stop their join from being open.
SMALL_BESIDE_OPEN_BITS = 10
MAX_TUPLE_FORMS = 3  # tuples of more lengths than this become one sequence of any length


@dataclass(frozen=True, slots=True)
class Int:
    """A range of ints.

    An *open* range is a limit put on something that keeps growing, so its values are likely small.
    """

    lo: int
    hi: int
    is_open: bool = False

    @property
    def magnitude(self) -> int:
        return max(-self.lo, self.hi)


@dataclass(frozen=True, slots=True)
class Bool:
    lo: bool
    hi: bool


@dataclass(frozen=True, slots=True)
class Float:
    lo: float  # it is finite and not NaN unless its range is infinite
    hi: float
    constant: str | None = None  # its value if it has only one, in hexadecimal, which tells 0.0 from -0.0


@dataclass(eq=False)
class Atom:
    """An object that exists before any seed does. Machine code knows it by its number."""

    value: Any
    number: int


@dataclass(frozen=True, slots=True)
class Atoms:
    """One of a closed set of objects of one class: names, members of an enum, None, rows of a table, functions."""

    cls: type
    options: frozenset[Atom]


@dataclass(frozen=True, slots=True)
class Pointer:
    heap: Heap


@dataclass(frozen=True, slots=True)
class RecordType:
    """An immutable value with a fixed number of parts. `form` is a tuple's class, or says what else it is."""

    form: Any
    parts: tuple[Type, ...]


@dataclass(frozen=True, slots=True)
class SeqType:
    """A str, bytes or tuple whose items are in memory. Those of a str are code points."""

    cls: type
    item: Type | None  # None if it is always empty
    length: Int


@dataclass(frozen=True, slots=True)
class UnionType:
    members: tuple[Type, ...]  # at most one of each family


Type = Int | Bool | Float | Atoms | Pointer | RecordType | SeqType | UnionType

SIZE = Int(0, MAX_ITEMS)
ANY_FLOAT = Float(-math.inf, math.inf)
ASCII, UNICODE, BYTE = Int(0, 127), Int(0, 0x10FFFF), Int(0, 255)


class Leaf(NamedTuple):
    """One machine value. A value of any type is some number of these, and a constant is none."""

    kind: Kind
    lo: Any
    hi: Any

    @property
    def simplest(self) -> Any:
        """The value in its range that is nearest to zero."""
        return min(max(type(self.lo)(0), self.lo), self.hi)


POINTER = Leaf("pointer", 0, 0)


def family(type_: Type) -> object:
    """Return a key for the type's family. Types of one family join part by part, and others make a union."""
    if isinstance(type_, Atoms | SeqType):
        return type(type_), type_.cls
    if isinstance(type_, Pointer):
        return Pointer, type_.heap.cls
    if isinstance(type_, RecordType):
        return RecordType, type_.form, len(type_.parts)
    return type(type_)


def members(type_: Type) -> tuple[Type, ...]:
    return type_.members if isinstance(type_, UnionType) else (type_,)


def join(a: Type | None, b: Type | None) -> Type | None:
    """Return a type that holds both, which equals `a` if that does. None stands for no value at all.

    Joining two pointers unifies their heaps.
    """
    if a is None or b is None or a is b or a == b:
        return a or b
    joined = {family(member): member for member in members(a)}
    for member in members(b):
        joined[family(member)] = _join_alike(joined.get(family(member), member), member)
    if len(joined) > 1:
        _gather_sequences(joined)
    return UnionType(tuple(joined.values())) if len(joined) > 1 else next(iter(joined.values()))


def _join_alike(a: Any, b: Any) -> Any:
    """Join two types of one family."""
    if a is b:
        return a
    if isinstance(a, Int):
        lo, hi = min(a.lo, b.lo), max(a.hi, b.hi)
        is_open = all(each.is_open or each.magnitude << SMALL_BESIDE_OPEN_BITS < max(-lo, hi) for each in (a, b))
        return Int(lo, hi, is_open)
    if isinstance(a, Bool):
        return Bool(min(a.lo, b.lo), max(a.hi, b.hi))
    if isinstance(a, Float):
        return Float(min(a.lo, b.lo), max(a.hi, b.hi), a.constant if a.constant == b.constant else None)
    if isinstance(a, Atoms):
        return Atoms(a.cls, a.options | b.options)
    if isinstance(a, Pointer):
        a.heap.unify(b.heap)
        return a
    if isinstance(a, RecordType):
        return RecordType(a.form, tuple(join(x, y) or x for x, y in zip(a.parts, b.parts, strict=True)))
    return SeqType(a.cls, join(a.item, b.item), _join_alike(a.length, b.length))


def _gather_sequences(joined: dict[object, Type]) -> None:
    """Merge a union's constant strings into its `SeqType` of that class, if it has one, and likewise its tuples.

    Tuples of too many lengths become a `SeqType` in any case. This changes `joined`, which has the members by family.
    """
    tuples = [key for key, member in joined.items() if isinstance(member, RecordType) and member.form is tuple]
    gathered: dict[type, list[object]] = {cls: [(Atoms, cls)] for cls in (str, bytes) if (Atoms, cls) in joined}
    for cls, keys in (gathered | {tuple: tuples}).items():
        if (SeqType, cls) in joined or len(keys) > MAX_TUPLE_FORMS:
            for key in keys:
                sequence = as_sequence(joined.pop(key))
                joined[SeqType, cls] = _join_alike(joined.get((SeqType, cls), sequence), sequence)


def as_sequence(type_: Type) -> SeqType:
    """Return the type that constant strings, constant bytes or a tuple would have if they were put in memory."""
    if isinstance(type_, Atoms):
        texts = [atom.value for atom in type_.options]
        if type_.cls is bytes:
            item = BYTE
        elif all(text.isascii() for text in texts):
            item = ASCII
        else:
            item = UNICODE
        return SeqType(type_.cls, item, Int(min(map(len, texts)), max(map(len, texts))))
    assert isinstance(type_, RecordType)
    part: Type | None = None
    for each in type_.parts:
        part = join(part, each)
    return SeqType(tuple, part, Int(len(type_.parts), len(type_.parts)))


def leaves(type_: Type | None) -> Iterator[Leaf]:
    """Yield the machine values that hold a value of this type. A union has a tag, and then those of each member."""
    if isinstance(type_, Int | Bool):
        if type_.lo != type_.hi:
            yield Leaf("int" if isinstance(type_, Int) else "bool", type_.lo, type_.hi)
    elif isinstance(type_, Float):
        if type_.constant is None:
            yield Leaf("float", type_.lo, type_.hi)
    elif isinstance(type_, Atoms):
        yield from leaves(numbers_of(type_))
    elif isinstance(type_, Pointer):
        yield POINTER
    elif isinstance(type_, SeqType):
        yield POINTER
        yield from leaves(type_.length)
    elif type_ is not None:
        if isinstance(type_, UnionType):
            yield Leaf("int", 0, len(type_.members) - 1)
        for part in parts_of(type_):
            yield from leaves(part)


def numbers_of(atoms: Atoms) -> Int:
    numbers = [atom.number for atom in atoms.options]
    return Int(min(numbers), max(numbers))


def parts_of(type_: Type) -> tuple[Type, ...]:
    if isinstance(type_, RecordType):
        return type_.parts
    if isinstance(type_, SeqType):
        return (type_.item,) if type_.item else ()
    return type_.members if isinstance(type_, UnionType) else ()


def within(type_: Type | None) -> Iterator[Type]:
    """Yield the type and all its parts, at any depth."""
    if type_ is not None:
        yield type_
        for part in parts_of(type_):
            yield from within(part)


def tuple_depth(type_: Type) -> int:
    is_tuple = (isinstance(type_, RecordType) and type_.form is tuple) or isinstance(type_, SeqType)
    return int(is_tuple) + max(map(tuple_depth, parts_of(type_)), default=0)


def describe(type_: Type | None) -> str:
    if isinstance(type_, Int):
        return str(type_.lo) if type_.lo == type_.hi else f"int[{type_.lo}..{type_.hi}]"
    if isinstance(type_, Bool):
        return str(type_.lo) if type_.lo == type_.hi else "bool"
    if isinstance(type_, Float):
        return "float" if type_.constant is None else repr(float.fromhex(type_.constant))
    if isinstance(type_, Atoms):
        if len(type_.options) > 1:
            return f"{type_.cls.__name__}[one of {len(type_.options)}]"
        (atom,) = type_.options
        return getattr(atom.value, "__name__", None) or f"{atom.value!r:.30}"
    if isinstance(type_, Pointer):
        return type_.heap.cls.__name__
    if isinstance(type_, RecordType):
        name = "" if type_.form is tuple else getattr(type_.form, "__name__", "function")
        return f"{name}({', '.join(map(describe, type_.parts))})"
    if isinstance(type_, SeqType):
        return f"tuple[{describe(type_.item)}, ...]" if type_.cls is tuple else type_.cls.__name__
    return "nothing" if type_ is None else " | ".join(map(describe, type_.members))
