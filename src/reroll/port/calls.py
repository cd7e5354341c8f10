"""Chooses the variants of each call that a port is to offer.

A Python method may have optional or untyped parameters, and a port's function has neither. So `nextInt(bound=None)`
has a variant with no argument and one with an int, and an untyped `Range(a, b)` has one for ints and one for reals.

A variant fixes the arguments' kinds, and each of its *attempts* also fixes the ranges of its whole numbers. `port`
takes the first attempt that can be written, and `Call.widest` then grows its ranges one argument at a time. So
`getrandbits(k)` fails for any 32-bit k, and is ported for k from 0 to 53. The port checks such `limits` at run time.

A new kind of argument must be handled in `_kinds`, `Call.request`, `Call._fits` and `checking._arguments`.
"""

import inspect
from collections.abc import Callable, Iterator, MutableSequence, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise, product
from types import FunctionType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from reroll.compiler.ir.ops import ANY_FLOAT, Range
from reroll.engines import Engine
from reroll.port.lowering import RANGES
from reroll.port.program import CALLER_LIST, GENERATOR, MAX_WHOLE_REAL, Expression, Untranslatable
from reroll.port.reading.translation import Request

_USUAL = RANGES["I32"]
# A call whose numbers would pass 64 bits may still be ported for smaller arguments. Each range holds those before it.
_EXPONENTS = (0, 15)  # 10 ** 15 is the last power of ten below 2 ** 53.
_BIT_COUNTS = (0, 53)  # This is for calls like `getrandbits`, whose results must fit a double.
_ARGUMENT_RANGES = (_EXPONENTS, _BIT_COUNTS, (-1000, 1000), (-1_000_000, 1_000_000), _USUAL)
_SEEDS = (-MAX_WHOLE_REAL, MAX_WHOLE_REAL)
LISTS = ("list", "values")  # The kinds of a list, and of `*values`.


@dataclass(frozen=True)
class Call:
    """One variant of an engine's call."""

    name: str
    source: FunctionType
    kinds: tuple[str, ...]  # For each argument: "int", "float", "bool", or one of LISTS.
    wholes: tuple[Range, ...]  # For each argument: its range, if it is a whole number.

    @property
    def request(self) -> Request:
        """What the reader needs: the source, and a stand-in for each argument that has the argument's range."""
        values: list[object] = [GENERATOR]
        for kind, wholes in zip(self.kinds, self.wholes, strict=True):
            if kind == "int":
                values.append(Expression("given", (), None, "int", *wholes))
            elif kind == "float":
                values.append(Expression("given", (), None, "float", *ANY_FLOAT))
            elif kind == "bool":
                values.append(Expression("given", (), None, "bool", False, True))
            else:
                values.append(CALLER_LIST)
        arguments = dict(zip(inspect.signature(self.source).parameters, values, strict=False))
        return Request(self.source, arguments, is_checked=bool(self.limits))

    @property
    def limits(self) -> dict[str, Range]:
        """The range of each whole-number parameter that takes less than such parameters usually do."""
        parameters = zip(self.parameter_names, self.kinds, self.wholes, strict=True)
        usual = (_USUAL, _SEEDS, RANGES["I64"])
        return {name: wholes for name, kind, wholes in parameters if kind == "int" and wholes not in usual}

    def widest(self, can_be_ported: Callable[["Call"], bool]) -> "Call":
        """Return this call with its arguments' ranges made as wide as can be ported.

        Each argument tries one wider range before any tries the next, so that the first does not use up all the bits.
        """
        call = self
        for narrower, wider in pairwise(_ARGUMENT_RANGES):
            for place, kind in enumerate(self.kinds):
                if kind == "int" and call.wholes[place] == narrower:
                    attempt = replace(call, wholes=(*call.wholes[:place], wider, *call.wholes[place + 1 :]))
                    if can_be_ported(attempt):
                        call = attempt
        return call

    @property
    def takes_list(self) -> bool:
        return any(kind in LISTS for kind in self.kinds)

    @property
    def parameter_names(self) -> list[str]:
        return list(inspect.signature(self.source).parameters)[1 : 1 + len(self.kinds)]

    @property
    def label(self) -> str:
        return f"{self.name}({', '.join(self.parameter_names)})"

    def accepts(self, args: tuple[object, ...]) -> bool:
        return len(args) == len(self.kinds) and all(map(self._fits, args, self.kinds, self.wholes))

    def _fits(self, arg: object, kind: str, wholes: Range) -> bool:
        if kind in LISTS:
            return isinstance(arg, list)
        if isinstance(arg, bool) or not isinstance(arg, int | float):
            return kind == "bool" and isinstance(arg, bool)
        if kind == "float":
            return abs(arg) <= MAX_WHOLE_REAL
        return kind == "int" and isinstance(arg, int) and wholes[0] <= arg <= wholes[1]


def variants(engine: type[Engine], name: str, source: object) -> Iterator[list[Call]]:
    """Yield each variant, from the fewest arguments to the most, as a list of attempts. The first that ports wins."""
    if name in engine.unported:
        raise Untranslatable(engine.unported[name])
    if name in engine.refused or not isinstance(source, FunctionType):
        raise Untranslatable(engine.refused.get(name, "it is not a method"))
    parameters, hints = list(inspect.signature(source).parameters.values())[1:], get_type_hints(source)
    if [each.kind for each in parameters] == [inspect.Parameter.VAR_POSITIONAL]:
        yield [Call(name, source, ("values",), (_USUAL,))]
        return
    if any(each.kind != each.POSITIONAL_OR_KEYWORD for each in parameters):
        raise Untranslatable("it takes keywords, or any number of values beside others")
    options = [_kinds(hints.get(each.name, object)) for each in parameters]
    if sum("list" in each for each in options) > 1:
        raise Untranslatable("it takes several lists")
    least = sum(each.default is each.empty for each in parameters)  # the fewest arguments that a variant takes
    # The optional flags of a call, and all the optional parameters of `seed`, keep their defaults.
    most = least if name == "seed" else len(parameters) - options[least:].count(("bool",))
    ranges = _ranges(engine, name)
    takes_seed = ranges[0] != _USUAL  # Only a seeding call gets other ranges from `_ranges`.
    untyped_kinds = ["int", "float"]
    if takes_seed:
        untyped_kinds = ["float" if engine.fractional_seeds else "int"]
    for count in range(least, most + 1):
        # Within one variant, the untyped parameters, whose options are (), are all ints or all reals.
        choices = (product(*(each or (kind,) for each in options[:count])) for kind in untyped_kinds)
        for chosen in dict.fromkeys(chain(*choices)):
            tried_ranges = ranges if "int" in chosen else ranges[:1]
            attempts = [Call(name, source, chosen, (wholes,) * count) for wholes in tried_ranges]
            takes_one_untyped = options[:count] == [()]
            if takes_one_untyped and chosen == ("int",) and not takes_seed:
                attempts.append(Call(name, source, ("list",), (_USUAL,)))  # as in `def shuffle(self, deck)`
            yield attempts


def _ranges(engine: type[Engine], name: str) -> list[tuple[int, int]]:
    """Return the ranges to try for a call's whole-number arguments, from the widest."""
    if name not in ("seed", *engine.seeding_calls, *engine.clock_calls):
        return [_USUAL, _BIT_COUNTS, _EXPONENTS]
    ranges = [_SEEDS, RANGES["U32"]]
    return [RANGES["I64"], *ranges] if engine.has_more_seeds else ranges


def _kinds(hint: object) -> tuple[str, ...]:
    """Return the kinds that a parameter's annotation allows, or nothing if it allows any number."""
    options = [hint]
    if get_origin(hint) in (Union, UnionType):
        options = [option for option in get_args(hint) if option is not type(None)]
    if set(options) in ({Any}, {object}, {int, float}):
        return ()
    kinds = ["list" if (get_origin(x) or x) in (list, Sequence, MutableSequence) else x for x in options]
    if not set(kinds) <= {int, float, bool, "list"}:
        raise Untranslatable("it takes something that is neither a number nor a list")
    return tuple(getattr(kind, "__name__", "list") for kind in kinds)
