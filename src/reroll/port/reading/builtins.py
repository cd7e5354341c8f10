"""The reader's layer for calls such as `abs(x)`, `len(items)`, `math.floor(x)` and `u32(x)`, and for `**` and `>>`.

These cannot be left to `rewriting`, since their translation depends on their arguments' kinds or ranges. For example,
`abs(x)` is just x if x is never negative, the language's own function up to 53 bits, and a test of the sign beyond.

To add a function of one number, put it in `_OF_ONE_NUMBER` or `_LIBRARY`. Any other needs a place in BUILT_INS and a
case in `built_in`. `Expression` lists what a new operation needs, and the package's docstring what a value may be.
"""

import math
from collections.abc import Callable
from functools import partial, reduce
from types import UnionType

from reroll import arithmetic
from reroll.compiler.ir.ops import ANY_FLOAT
from reroll.port.program import CALLER_LIST, Expression, Untranslatable, Variable, running_engine_code
from reroll.port.reading import building
from reroll.port.reading.building import EXACT, as_float, as_int, const, make, narrowed, select, signed, whole
from reroll.port.reading.sequences import Items, Sequences, Slice
from reroll.port.rewriting import MAX_EXPONENT
from reroll.port.templates import as_sequence

# For each function of one number, how to make its expression. `whole` rounds a real to a whole number.
_OF_ONE_NUMBER: dict[object, Callable[[Expression], Expression]] = {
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
_LIBRARY = (math.exp, math.log, math.sin, math.cos)  # A port calls these in its system's mathematical library.
_OF_TWO_REALS = (math.pow, math.fmod)
_OF_SEQUENCES = (len, list, tuple, as_sequence)
BUILT_INS = (*_OF_ONE_NUMBER, *_LIBRARY, *_OF_TWO_REALS, *_OF_SEQUENCES, abs, min, max, isinstance, int.bit_length)
_EXAMPLES = {"int": 0, "float": 0.0, "bool": False}  # A value of each kind, for `isinstance` to look at.


class BuiltIns(Sequences):
    """Translates the calls of BUILT_INS, and the operators whose translation depends on a range."""

    def built_in(self, function: Callable[..., object], args: list[object]) -> object:
        """Return the value of a call of one of BUILT_INS. The arguments are values that have been evaluated in order.

        The cases go from the special to the general, and each relies on those before it. First come the calls with
        several arguments, then those of one sequence, and last those of one number.
        """
        if function is isinstance and len(args) == 2:
            # The answer is a constant, since a number's kind is known while porting.
            example: object = [] if args[0] is CALLER_LIST else _EXAMPLES[self.number(args[0]).kind]
            if isinstance(args[0], Expression) and args[0].acts:
                self.kept(args[0])  # The value is not needed, but its draws must still be made.
            if not isinstance(args[1], type | UnionType | tuple):
                raise Untranslatable("it gives `isinstance` something that is not a type")
            classes = self.singles(args[1]) if isinstance(args[1], tuple) else [args[1]]
            return any(isinstance(each, type | UnionType) and isinstance(example, each) for each in classes)
        if function in (min, max) and len(args) > 1:  # `rewriting` has turned those of one iterable into loops.
            return reduce(partial(self._extreme, function.__name__), map(self.number, args))
        if function is math.pow and len(args) == 2:
            return self.power(as_float(self.number(args[0])), self.number(args[1]))
        if function is math.fmod and len(args) == 2:
            return make("fmod", as_float(self.number(args[0])), self.divisor(as_float(self.number(args[1]))))
        if len(args) != 1 or function in (isinstance, min, max, *_OF_TWO_REALS):
            raise Untranslatable(f"it calls {function.__name__} with {len(args)} arguments")
        # From here on there is exactly one argument.
        if function is as_sequence:
            return as_sequence(args[0])
        if function is len:
            return self.length(as_sequence(args[0]))
        if function in (list, tuple):
            copied = self.sliced(as_sequence(args[0]), Slice(None, None, 1))
            # The copy is a stored array if its length is known only in the port.
            return copied if isinstance(copied, Variable) else Items(self.items(copied).parts, function is list)
        # From here on the argument must be a number. A call on a constant is worked out now.
        x = self.number(args[0])
        if x.is_const:
            with running_engine_code():
                return function(x.detail)
        if function in _LIBRARY:
            return Expression("libm", (as_float(x),), function.__name__, "float", *ANY_FLOAT)
        if function is int.bit_length:
            return make("bit_length", self._absolute(as_int(x)))
        return self._absolute(as_int(x)) if function is abs else _OF_ONE_NUMBER[function](x)

    def _absolute(self, x: Expression) -> Expression:
        """Return `abs(x)`. The languages' own functions are exact only up to 53 bits."""
        if x.lo >= 0:
            return x
        if x.kind == "float" or x.within(*EXACT):
            return make("abs", x)
        x = self.simple(x)  # It is emitted three times below, so it must be a variable.
        return select(make("lt", x, const(0)), make("neg", narrowed(x, x.lo, -1)), narrowed(x, 0, x.hi))

    def _extreme(self, op: str, a: Expression, b: Expression) -> Expression:
        """Return the "min" or "max" of two numbers. The languages' own functions are exact only up to 53 bits."""
        a, b = building.alike(as_int(a), as_int(b))
        extreme = make(op, a, b)
        if extreme.is_const or a.kind == "float" or (a.within(*EXACT) and b.within(*EXACT)):
            return extreme
        a, b = self.simple(a), self.simple(b)
        if_less, otherwise = (a, b) if op == "min" else (b, a)
        return narrowed(select(make("lt", a, b), if_less, otherwise), *extreme.range)

    def power(self, base: Expression, exponent: Expression) -> object:
        """Return `base ** exponent`. `rewriting` has already turned small powers of whole numbers into products."""
        if base.is_const and exponent.is_const:
            with running_engine_code():
                return base.detail**exponent.detail
        if "float" in (base.kind, exponent.kind):
            base, exponent = as_float(base), as_float(exponent)
            return Expression("libm", (base, exponent), "pow", "float", *ANY_FLOAT)
        if base == const(2) and exponent.lo >= 0:
            return building.arithmetic("shl", const(1), exponent)
        if base.is_const and exponent.within(0, MAX_EXPONENT):
            # The port looks the power up in a table.
            powers = tuple(base.detail**each for each in range(exponent.hi + 1))
            return self.element(powers, self.simple(as_int(exponent)))
        raise Untranslatable("it raises a whole number to a power that is not small and fixed")

    def shifted_right(self, x: Expression, count: Expression) -> Expression:
        """Return `x >> count` for any count. Machines take the count modulo their width, so it is kept under 64."""
        if count.hi < 64 or (x.is_const and count.is_const):
            return building.arithmetic("shr", x, count)
        if x.within(-(2**63), 2**63 - 1):
            return building.arithmetic("shr", x, make("min", count, const(63)))
        if not x.within(0, 2**64 - 1):
            raise Untranslatable("it needs whole numbers of over 64 bits")
        # The count is emitted twice below, and x on only one side of the test. So an operand that draws is stored
        # first.
        x, count = self.kept(x) if x.acts else x, self.kept(count) if count.acts else count
        return select(make("lt", count, const(64)), building.arithmetic("shr", x, narrowed(count, 0, 63)), const(0))
