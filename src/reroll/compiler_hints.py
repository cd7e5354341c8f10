"""Decorators and tables by which engines and games tell the compiler how to treat a function.

They are kept outside `compiler`, so that using them does not import it. None changes what a function does in Python.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, TypeVar, cast
from weakref import WeakKeyDictionary, WeakSet

Function = TypeVar("Function", bound=Callable[..., object])
Result = TypeVar("Result")

CONSTANT_FUNCTIONS: set[Callable[..., object]] = set()  # see `constant`
FALLBACKS: dict[object, Callable[..., object]] = {}  # the function inside each wrapper that `tabulated` has made
UNROLLED: set[object] = set()  # see `unrolled`
SETUPS: set[object] = set()  # see `setup`
STAND_INS: dict[Callable[..., object], Callable[..., object]] = {}  # see `compiled_as`
DRAWS: WeakSet[object] = WeakSet()  # each engine's `draw`
# For each class of engine, its fields that hold a tuple of words: the bits in a word, and the number of words.
WORD_TUPLES: WeakKeyDictionary[type, dict[str, tuple[int, int]]] = WeakKeyDictionary()


class ClosedForm(NamedTuple):
    """How to get an engine's first words straight from its seed, without filling its whole state.

    The state must be a tuple of words to which each step appends one, and each draw must be that new word.
    """

    seed: Callable[..., None]  # the `seed` method that the form is right for
    step: Callable[..., int]  # a copy of the engine's `draw`, which the compiler takes as it is written
    field: str  # the name of the tuple of words, which has the oldest first
    length: int  # the number of words in that tuple
    draws: int  # how many draws after seeding the form can give
    key_of: Callable[[Any], Any]  # takes a seed, and returns the key: all that its words depend on
    word_at: Callable[[Any, int], int]  # takes the key and a position, which is `length` for the first draw


CLOSED_FORMS: dict[object, ClosedForm] = {}  # by the engine's `draw`


def constant(function: Function) -> Function:
    """Mark a function whose result depends only on its arguments, so the compiler may call it and not read it."""
    CONSTANT_FUNCTIONS.add(function)
    return function


def cached_constant(function: Function) -> Function:
    """Memoise a pure function. As with `constant`, the compiler may call it instead of reading it."""
    return constant(cast(Function, cache(function)))


def tabulated(function: Callable[..., Result]) -> Callable[..., Result]:
    """Wrap a pure function as a `constant`. If its arguments have too many cases, the compiler reads it after all."""
    wrapper = constant(lambda *arguments: function(*arguments))
    FALLBACKS[wrapper] = function
    return wrapper


def unrolled(function: Function) -> Function:
    """Tell the compiler to unroll the function's loops of known length, however long they are."""
    UNROLLED.add(function)
    return function


def setup(function: Function) -> Function:
    """Mark a function that only sets the fields of a new object, and never raises.

    That object is its first argument that is not a constant. The compiler drops the call if nothing reads the fields.
    """
    SETUPS.add(function)
    return function


def compiled_as(stand_in: Callable[..., object]) -> Callable[[Function], Function]:
    """Make the compiler read `stand_in` in place of the function. It must do the same as the function, or raise."""

    def mark(function: Function) -> Function:
        STAND_INS[function] = stand_in
        return function

    return mark
