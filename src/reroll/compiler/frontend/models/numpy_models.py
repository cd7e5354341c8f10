"""NumPy's float64, int64 and bool, as its arrays give them, modelled only where they compute as Python does.

`operations.operators` wraps a real scalar in its model when it meets a value that depends on the seed. A method takes
its operands through `_plain`, computes as Python does, and returns the result through `_wrapped`. Those two leave the
seed undecided wherever NumPy might differ.
"""

import math
import operator
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from reroll.compiler.frontend.core.values import STANDS_FOR, Wrapper
from reroll.compiler.frontend.models.primitives import refuse


@dataclass(eq=False)
class Scalar(Wrapper):
    """One of NumPy's numbers, around the Python number that it equals. `_define` adds the operators."""

    number: float  # or an int or a bool, as the subclass says

    def item(self) -> float:
        return self.number

    def __bool__(self) -> bool:
        return bool(self.number)

    def __int__(self) -> int:
        return int(self.number)

    def __float__(self) -> float:
        return float(self.number)


class Bool(Scalar):
    pass


class Number(Scalar):
    def __neg__(self) -> Scalar:
        return _wrapped(-self.number)

    def __abs__(self) -> Scalar:
        return _wrapped(abs(self.number))


class Float64(Number):
    pass


class Int64(Number):
    number: int

    def __index__(self) -> int:
        return self.number


def _plain(value: Any) -> float:
    """Return the value as a Python number, within limits at which nothing overflows and an int is exact as a float."""
    # `isinstance` would see the class of NumPy's that the model stands for, whereas `__class__` gives the model.
    number = value.number if issubclass(value.__class__, Scalar) else value
    if type(number) not in (int, float, bool):
        refuse("this mix of NumPy's numbers with other values", "make the array a list, with .tolist()")
    if not abs(number) < (math.inf if type(number) is float else 2**53):  # a NaN fails this too
        raise NotImplementedError
    return number


def _wrapped(number: float) -> Scalar:
    if type(number) is bool:
        return Bool(number)
    return Float64(_plain(number)) if type(number) is float else Int64(_plain(number))


def _operate(name: str, function: Callable[[float, float], float], a: object, b: object) -> Scalar:
    x, y = _plain(a), _plain(b)
    if name in ("truediv", "floordiv", "mod") and y == 0:  # NumPy gives a warning and a value
        raise NotImplementedError
    if type(x) is bool and type(y) is bool and name in ("add", "sub", "mul", "floordiv", "mod"):
        refuse("arithmetic on two of NumPy's bools, for which + means `or`", "put each in int(...)")
    return _wrapped(function(x, y))


def _define(name: str, is_reflected: bool = False) -> None:
    """Give `Scalar` the operator of this name, or its reflected form such as `__radd__`."""
    function = getattr(operator, f"__{name}__")

    def method(self: Scalar, other: object) -> Scalar:
        return _operate(name, function, other, self) if is_reflected else _operate(name, function, self, other)

    setattr(Scalar, f"__r{name}__" if is_reflected else f"__{name}__", method)


for _name in "eq ne lt le gt ge".split():
    _define(_name)
for _name in "add sub mul truediv floordiv mod and or xor".split():
    _define(_name)
    _define(_name, is_reflected=True)

# For the name of each of NumPy's classes: its model, and the matching class of Python. Names spare importing NumPy.
MODELS = {"float64": (Float64, float), "int64": (Int64, int), "bool": (Bool, bool), "bool_": (Bool, bool)}


def stand_for(scalar: type) -> None:
    """Tell each model its real class. `operators` calls this on meeting a real scalar, so NumPy is imported by then."""
    numpy = sys.modules[scalar.__module__]
    STANDS_FOR.update({Float64: numpy.float64, Int64: numpy.int64, Bool: numpy.bool_})
