"""The functions of Python's, and of `reroll.arithmetic`, that a port can call."""

import math
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from reroll import arithmetic
from reroll.compiler.ir.ops import ANY_FLOAT
from reroll.port.program import CALLER_LIST, Expression, Untranslatable
from reroll.port.reading import building
from reroll.port.reading.building import EXACT, as_float, as_int, const, make, narrowed, select, signed, whole
from reroll.port.reading.sequences import Items, Sequences

_OF_ONE_NUMBER: dict[Any, Callable[[Expression], Expression]] = {
    int: partial(whole, "trunc"),
    round: partial(whole, "round"),
    math.floor: partial(whole, "floor"),
    math.ceil: partial(whole, "ceil"),
    math.trunc: partial(whole, "trunc"),
    float: as_float,
    bool: building.as_test,
    math.sqrt: lambda x: make("sqrt", as_float(x)),
    arithmetic.f32: lambda x: make("f32", as_float(x)),
    arithmetic.float_bits: lambda x: make("pattern", as_float(x)),
    arithmetic.u32: lambda x: building.arithmetic("and", whole("trunc", x), const(2**32 - 1)),
    arithmetic.i32: lambda x: signed(whole("trunc", x), 32),
    arithmetic.i64: lambda x: signed(whole("trunc", x), 64),
}
_LIBRARY = (math.exp, math.log, math.sin, math.cos)
BUILT_INS = (*_OF_ONE_NUMBER, *_LIBRARY, abs, min, max, len, list, tuple, isinstance, int.bit_length)


class BuiltIns(Sequences):
    def built_in(self, function: Any, args: list[Any]) -> Any:
        if function is isinstance and args[0] is CALLER_LIST:
            return issubclass(list, args[1])
        if function is isinstance:
            return issubclass({"int": int, "float": float, "bool": bool}[self.number(args[0]).kind], args[1])
        if function in (min, max):
            values = args if len(args) > 1 else self.singles(args[0])
            return reduce(partial(self._extreme, function.__name__), map(self.number, values))
        if len(args) != 1:
            raise Untranslatable(f"it calls {function.__name__} with {len(args)} arguments")
        if function in (len, list, tuple):
            return self.length(args[0]) if function is len else Items(self.items(args[0]).parts, function is list)
        x = self.number(args[0])
        if x.is_const:
            return function(x.detail)
        if function in _LIBRARY:
            return Expression("libm", (as_float(x),), function.__name__, "float", *ANY_FLOAT)
        if function is int.bit_length:
            return make("bit_length", self._absolute(as_int(x)))
        return self._absolute(as_int(x)) if function is abs else _OF_ONE_NUMBER[function](x)

    def _absolute(self, x: Expression) -> Expression:
        if x.lo >= 0:
            return x
        if x.kind == "float" or x.within(*EXACT):
            return make("abs", x)
        x = self.simple(x)
        return select(make("lt", x, const(0)), make("neg", narrowed(x, x.lo, -1)), narrowed(x, 0, x.hi))

    def _extreme(self, op: str, a: Expression, b: Expression) -> Expression:
        a, b = building.alike(as_int(a), as_int(b))
        extreme = make(op, a, b)
        if extreme.is_const or a.kind == "float" or (a.within(*EXACT) and b.within(*EXACT)):
            return extreme
        a, b = self.simple(a), self.simple(b)
        return narrowed(select(make("lt", a, b), *((a, b) if op == "min" else (b, a))), *extreme.range)

    def shifted_right(self, x: Expression, count: Expression) -> Expression:
        """A right shift that is correct for any count. Machines take the count modulo their width."""
        if count.hi < 64 or (x.is_const and count.is_const):
            return building.arithmetic("shr", x, count)
        if x.within(-(2**63), 2**63 - 1):
            return building.arithmetic("shr", x, make("min", count, const(63)))
        if not x.within(0, 2**64 - 1):
            raise Untranslatable("it needs whole numbers of over 64 bits")
        x, count = self.kept(x) if x.acts else x, self.kept(count) if count.acts else count
        return select(make("lt", count, const(64)), building.arithmetic("shr", x, narrowed(count, 0, 63)), const(0))
