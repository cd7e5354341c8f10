"""Which calls a port offers, and with which arguments. Python's optional and untyped ones make several of one."""

import inspect
from collections.abc import Iterator, MutableSequence, Sequence
from itertools import chain, product
from types import FunctionType, UnionType
from typing import Any, NamedTuple, Union, get_args, get_origin, get_type_hints

from reroll.compiler.ir.ops import ANY_FLOAT
from reroll.engines import Engine
from reroll.port.lowering import RANGES
from reroll.port.program import CALLER_LIST, MAX_WHOLE_REAL, Expression, Untranslatable
from reroll.port.reading.scope import GENERATOR

_USUAL, _SEEDS = RANGES["I32"], (-MAX_WHOLE_REAL, MAX_WHOLE_REAL)
LISTS = ("list", "values")  # the kinds of a list, and of any number of arguments


class Call(NamedTuple):
    name: str
    source: FunctionType
    kinds: tuple[Any, ...]
    wholes: tuple[int, int]  # the range of its whole numbers

    @property
    def request(self) -> tuple[Any, dict[str, Any], bool]:
        ranges: dict[str, Any] = {"int": self.wholes, "float": ANY_FLOAT, "bool": (False, True)}
        given = (CALLER_LIST if k in LISTS else Expression("given", (), None, k, *ranges[k]) for k in self.kinds)
        values = [GENERATOR, *given]
        is_checked = self.wholes not in (_USUAL, _SEEDS, RANGES["I64"])
        return self.source, dict(zip(inspect.signature(self.source).parameters, values, strict=False)), is_checked

    @property
    def takes_list(self) -> bool:
        return any(kind in LISTS for kind in self.kinds)

    @property
    def parameter_names(self) -> list[str]:
        return list(inspect.signature(self.source).parameters)[1 : 1 + len(self.kinds)]

    @property
    def label(self) -> str:
        return f"{self.name}({', '.join(self.parameter_names)})"


def variants(engine: type[Engine], name: str, source: Any) -> Iterator[list[Call]]:
    """For each variant, the ranges of arguments to try, from the widest."""
    if name in engine.unported:
        raise Untranslatable(engine.unported[name])
    if name in engine.refused or not isinstance(source, FunctionType):
        raise Untranslatable(engine.refused.get(name, "it is not a method"))
    parameters, hints = list(inspect.signature(source).parameters.values())[1:], get_type_hints(source)
    if [each.kind for each in parameters] == [inspect.Parameter.VAR_POSITIONAL]:
        yield [Call(name, source, ("values",), _USUAL)]
        return
    if any(each.kind != each.POSITIONAL_OR_KEYWORD for each in parameters):
        raise Untranslatable("it takes keywords, or any number of values beside others")
    options = [_kinds(hints.get(each.name, Any)) for each in parameters]
    if sum("list" in each for each in options) > 1:
        raise Untranslatable("it takes several lists")
    least = sum(each.default is each.empty for each in parameters)
    most = least if name == "seed" else len(parameters) - options[least:].count(("bool",))
    ranges = _ranges(engine, name)
    untyped = ["float" if engine.fractional_seeds else "int"] if ranges[0] != _USUAL else ["int", "float"]
    for count in range(least, most + 1):
        choices = (product(*(each or (other,) for each in options[:count])) for other in untyped)
        for chosen in dict.fromkeys(chain(*choices)):
            attempts = [Call(name, source, chosen, wholes) for wholes in ranges[: None if "int" in chosen else 1]]
            if options[:count] == [()] and chosen == ("int",) and ranges[0] == _USUAL:
                attempts.append(Call(name, source, ("list",), _USUAL))  # as in `def shuffle(self, deck)`
            yield attempts


def _ranges(engine: type[Engine], name: str) -> list[tuple[int, int]]:
    if name not in ("seed", *engine.seeding_calls, *engine.clock_calls):
        return [_USUAL, (0, 53)]
    return [RANGES["I64"]] * engine.has_more_seeds + [_SEEDS, RANGES["U32"]]


def _kinds(hint: Any) -> tuple[str, ...]:
    """The kinds that a parameter takes, or none if it may be any number."""
    options = [x for x in get_args(hint) if x is not type(None)] if get_origin(hint) in (Union, UnionType) else [hint]
    if set(options) in ({Any}, {int, float}):
        return ()
    kinds = ["list" if (get_origin(x) or x) in (list, Sequence, MutableSequence) else x for x in options]
    if not set(kinds) <= {int, float, bool, "list"}:
        raise Untranslatable("it takes something that is neither a number nor a list")
    return tuple(getattr(kind, "__name__", kind) for kind in kinds)
