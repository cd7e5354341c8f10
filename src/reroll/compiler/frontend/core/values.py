"""The values that the front end handles, besides constants, tuples of values and the nodes that hold numbers."""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from types import BuiltinFunctionType, FunctionType, GeneratorType, MethodType
from typing import Any

from reroll.compiler.errors import Unsupported
from reroll.compiler.frontend.core.symbols import Symbolic, Value, Whole
from reroll.compiler.ir.heap import Heap, Site
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.types import Atom, Atoms, Type

# A constant tuple up to this length has a type for each part, so that it can meet tuples that depend on the seed. A
# longer one is more likely a table, and is one atom.
MAX_CONSTANT_PARTS = 8


@dataclass(eq=False)
class Choice(Symbolic):
    """One of a closed set of constants of one class, such as a name from a list."""

    number: Node  # the `Atom.number` of the constant that a seed has
    atoms: Atoms

    def options(self) -> list[Atom]:
        """Return the atoms that the range of `number` allows, in the order of their numbers."""
        possible = (atom for atom in self.atoms.options if self.number.lo <= atom.number <= self.number.hi)
        return sorted(possible, key=lambda atom: atom.number)


def possible_constants(value: Value) -> list[Any]:
    """Return the real objects that a `Choice` may be, or a list of the one constant that is given."""
    return [atom.value for atom in value.options()] if isinstance(value, Choice) else [value]


@dataclass(eq=False)
class Ref(Symbolic):
    """A mutable object that the filter has made. Its heap has its class, and the types of its fields or items."""

    heap: Heap
    pointer: Node


@dataclass(eq=False)
class Record(Symbolic):
    """An immutable value with parts.

    `form` is range, MethodType, super, `Thrown`, a `Code` or a subclass of `Wrapper`.
    """

    form: Any
    parts: tuple[Value, ...]


@dataclass(eq=False)
class Seq(Symbolic):
    """A str, bytes or tuple whose items are in memory, so that its length can depend on the seed."""

    cls: type
    item: Type | None  # None if it is always empty; the items of a str are code points
    pointer: Node
    length: Whole


@dataclass(eq=False)
class Union(Symbolic):
    """A value whose class depends on the seed. It is `members[tag]`, and the other members hold nothing of use."""

    tag: Node
    members: dict[int, Value]


def members_of(value: Value) -> Iterable[Value]:
    """Return the members of a union, or else the value alone."""
    return value.members.values() if isinstance(value, Union) else (value,)


@dataclass(eq=False)
class Scope:
    """The local variables of one call. Their values are in `Machine.variables`."""

    site: Site  # with a name, the key of a variable
    tree: ast.FunctionDef | ast.Lambda
    function: FunctionType  # the real one that this code is written in, for its globals and closure
    names: frozenset[str]  # of the variables that it owns
    parent: Scope | None  # the enclosing function's scope, if this is a local function that is inlined there

    @property
    def is_model(self) -> bool:
        return is_model(self.function)


def is_model(function: FunctionType | type) -> bool:
    """Whether the function or class is a *model*: Python in the compiler that stands for something built in."""
    return str(function.__module__).startswith("reroll.compiler.")


@dataclass(frozen=True)
class Code:
    """The form of a closure. Its parts are the captured variables, the defaults, and the defaults of keywords."""

    tree: ast.FunctionDef | ast.Lambda
    function: FunctionType
    captured: tuple[str, ...]
    made_for: tuple[type, ...] = ()  # the classes of a model's arguments; closures that differ in these never join


@dataclass(eq=False)
class Callee:
    """All that a call needs to know, whether the function is a real one, a `LocalFunction` or a closure."""

    tree: ast.FunctionDef | ast.Lambda
    function: FunctionType  # the real one that the tree is written in
    parent: Scope | None
    captured: dict[str, Value]
    defaults: tuple[Value, ...]
    keyword_defaults: tuple[Value, ...]


class Virtual(Symbolic):
    """A value that has no form in machine code yet.

    It is inlined if it is used at once, and made solid if it is stored.
    """


@dataclass(eq=False)
class LocalFunction(Virtual):
    """A `def`, a lambda or a comprehension inside the function that is being analysed."""

    tree: ast.FunctionDef | ast.Lambda
    scope: Scope
    defaults: tuple[Value, ...] = ()
    keyword_defaults: tuple[Value, ...] = ()  # UNBOUND where there is none


@dataclass(eq=False)
class Generating(Virtual):
    """A generator that has not started."""

    function: Value
    arguments: dict[str, Value]


@dataclass(eq=False)
class Items(Virtual):
    """An iterable that the compiler itself provides. `each(visit)` writes the loop, with `visit` as its body."""

    each: Callable[[Callable[[Value], object]], None]


class Cell:
    """The class of a variable that a closure shares."""


class Thrown:
    """The form of a result that is an exception for the caller to catch. Its part is the exception's class."""


class Wrapper:
    """A model of an immutable object. A subclass is a dataclass, and its objects are records."""


# The real class that each model stands for.
STANDS_FOR: dict[type, type] = {}


class SharedChange(Unsupported):
    """The refusal of a filter that changes an object which outlives one seed."""

    def __init__(self) -> None:
        what = "a change to something made outside the filter, which all seeds share"
        super().__init__(what, "make it inside the filter")


_CLASSES = {"int": int, "float": float, "bool": bool}


def model_class(value: Value) -> type:
    """Return the class in which to look for the value's methods, which may be a model. A union gives `Union`."""
    if isinstance(value, Node):
        return _CLASSES[value.kind]
    if isinstance(value, Choice):
        return value.atoms.cls
    if isinstance(value, Ref):
        return value.heap.cls
    if isinstance(value, Seq):
        return value.cls
    if isinstance(value, Record):
        form: type | Code = value.form
        return FunctionType if isinstance(form, Code) else form
    if isinstance(value, Virtual):
        return FunctionType if isinstance(value, LocalFunction) else GeneratorType
    return type(value)


def class_of(value: Value) -> type:
    """Return the class that the value would have in Python. Spread a union first: it gives `Union`."""
    cls = model_class(value)
    return STANDS_FOR.get(cls, cls)


@dataclass
class Pool:
    """Gives each constant an `Atom`. Constants that Python may or may not share, such as equal strings, get one."""

    _by_id: dict[int, tuple[object, Atom]] = field(default_factory=dict)  # it keeps each value alive
    _by_key: dict[object, Atom] = field(default_factory=dict)

    def atom(self, value: object) -> Atom:
        if id(value) not in self._by_id:
            atom = self._by_key.setdefault(self._key(value), Atom(value, len(self._by_key)))
            self._by_id[id(value)] = value, atom
        return self._by_id[id(value)][1]

    def key(self, value: object) -> Hashable:
        """Return a key that is equal for constants that no program can tell apart.

        Numbers are not entered in the pool.
        """
        if type(value) is float:
            return value.hex()
        return (type(value), value) if type(value) in (int, bool) else self.atom(value)

    def _key(self, value: object) -> Hashable:
        cls: type = type(value)
        if cls in (str, bytes, BuiltinFunctionType, MethodType):
            return cls, value
        if type(value) is range:
            return cls, value.start, value.stop, value.step
        if isinstance(value, tuple):
            return cls, tuple(self._key(part) if isinstance(part, tuple | str) else self.key(part) for part in value)
        return id(value)
