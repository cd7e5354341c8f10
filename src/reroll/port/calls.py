"""Which calls a port offers, and with which arguments. Python's optional and untyped ones make several of one."""

import inspect
from collections.abc import Iterator
from types import FunctionType
from typing import Any, NamedTuple, get_args, get_type_hints

from reroll.compiler.ir.ops import ANY_FLOAT
from reroll.engines import Engine
from reroll.port.lowering import RANGES
from reroll.port.program import MAX_WHOLE_REAL, Expression, Untranslatable
from reroll.port.reading.scope import GENERATOR

_USUAL, _SEEDS = RANGES["I32"], (-MAX_WHOLE_REAL, MAX_WHOLE_REAL)


class Call(NamedTuple):
    name: str
    source: FunctionType
    kinds: tuple[Any, ...]
    wholes: tuple[int, int]  # the range of its whole numbers

    @property
    def request(self) -> tuple[Any, dict[str, Any], bool]:
        ranges: dict[str, Any] = {"int": self.wholes, "float": ANY_FLOAT, "bool": (False, True)}
        values = [GENERATOR, *(Expression("given", (), None, kind, *ranges[kind]) for kind in self.kinds)]
        is_checked = self.wholes not in (_USUAL, _SEEDS, RANGES["I64"])
        return self.source, dict(zip(inspect.signature(self.source).parameters, values, strict=False)), is_checked

    @property
    def label(self) -> str:
        return f"{self.name}({', '.join(list(inspect.signature(self.source).parameters)[1 : 1 + len(self.kinds)])})"


def variants(engine: type[Engine], name: str, source: Any) -> Iterator[list[Call]]:
    """For each variant, the ranges of arguments to try, from the widest."""
    if name in engine.unported:
        raise Untranslatable(engine.unported[name])
    if name in engine.refused or not isinstance(source, FunctionType):
        raise Untranslatable(engine.refused.get(name, "it is not a method"))
    parameters, hints = list(inspect.signature(source).parameters.values())[1:], get_type_hints(source)
    if any(each.kind != each.POSITIONAL_OR_KEYWORD for each in parameters):
        raise Untranslatable("it takes any number of values")
    kinds = [_kind(hints.get(each.name, Any)) for each in parameters]
    least = sum(each.default is each.empty for each in parameters)
    most = least if name == "seed" else len(parameters) - sum(kind == "bool" for kind in kinds[least:])
    ranges = [_USUAL, (0, 53)]
    if name in ("seed", *engine.seeding_calls, *engine.clock_calls):
        ranges = [_SEEDS, RANGES["U32"]]
        if engine.has_more_seeds:
            ranges.insert(0, RANGES["I64"])
    untyped = ["float" if engine.fractional_seeds else "int"] if ranges[0] != _USUAL else ["int", "float"]
    for count in range(least, most + 1):
        for chosen in dict.fromkeys(tuple(kind or other for kind in kinds[:count]) for other in untyped):
            yield [Call(name, source, chosen, wholes) for wholes in ranges[: None if "int" in chosen else 1]]


def _kind(hint: Any) -> str | None:
    options = set(get_args(hint)) - {type(None)} if type(None) in get_args(hint) else {hint}
    if options in ({Any}, {int | float}):
        return None
    if options not in ({int}, {float}, {bool}):
        raise Untranslatable("it takes a list, or something else that is not a number")
    return str(options.pop().__name__)
