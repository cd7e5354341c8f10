"""A formula as IR over unknown draws: what it can give, and what a result says about those draws."""

from functools import cached_property, partial
from typing import Any, NamedTuple

from reroll.compiler.analysis.chance import chance_of
from reroll.compiler.analysis.narrowing import narrowed
from reroll.compiler.ir.graph import Graph
from reroll.compiler.ir.node import Node, reachable
from reroll.compiler.vector import Interpreter, Primitive, Unsupported, numbers, operators, trace
from reroll.compiler.vector.machine import DeadEnd
from reroll.engines import Engine, state
from reroll.engines.taped import taped
from reroll.rolls.results import Allowed
from reroll.rolls.terms import Term

RARE_RETRY = 1e-3  # a call that redraws less often than this is analysed as if it never did


class _Traced(NamedTuple):
    machine: Interpreter
    value: Any
    draws: Any


class CallAnalysis:
    """A call traced on symbolic draws. An input's name is the position of its draw, or None for a word of the state."""

    def __init__(self, term: Term, engine: type[Engine]) -> None:
        self.term, self.engine = term, engine
        self._conditions: dict[Allowed, Node | None] = {}

    def __reduce__(self) -> Any:
        return CallAnalysis, (self.term, self.engine)  # without its graphs, which are made again if needed

    def _run(self, m: Interpreter, skips_retries: bool) -> _Traced:
        m.retries = [] if skips_retries else None
        draws: dict[Any, Node] = {}

        def read(m: Interpreter, position: Any) -> Node:
            name = position if isinstance(position, int) else None
            return draws.setdefault(position, m.g.input(name, *self.engine.draw_range()))

        rng = m.call(taped(self.engine), Primitive(read))
        for name, words in state.fields(self.engine):
            if words.length is None and not words.is_real:
                m.assign(rng, name, m.g.input(None, 0, 2**words.bits - 1))
        return _Traced(m, m.call(self.term.value, rng), m.heap[rng]["cursor"])

    def _trace(self, skips_retries: bool) -> _Traced | None:
        try:
            result: _Traced | None = trace(partial(self._run, skips_retries=skips_retries), for_speed=False).result
        except Unsupported:
            return None
        return result

    @cached_property
    def _first_try(self) -> _Traced | None:
        return self._trace(skips_retries=True)

    @cached_property
    def retry_chance(self) -> float:
        """How often the call rejects a draw and takes another; 1 if the call is beyond analysis."""
        traced = self._first_try
        if traced is None or traced.machine.undecided is not traced.machine.g.false:
            return 1.0
        return sum(chance_of(retry) or 1.0 for retry in traced.machine.retries or ())

    @property
    def _exact(self) -> _Traced | None:
        return self._first_try if self.retry_chance < RARE_RETRY else None

    @cached_property
    def _ranged(self) -> _Traced | None:
        """A trace whose value ranges are valid, though its draw positions may not be."""
        return self._exact or (self._trace(False) if self._first_try and self._first_try.machine.retries else None)

    @property
    def graph(self) -> Graph:
        assert self._first_try
        return self._first_try.machine.g

    @property
    def draws(self) -> int | None:
        """How many draws the call takes, if that is all but always the same."""
        return self._exact.draws if self._exact and isinstance(self._exact.draws, int) else None

    @property
    def least_draws(self) -> int | None:
        """How many it takes if it rejects none, for a call that depends on nothing but its draws."""
        draws = self._first_try and self._first_try.draws
        return draws.lo if isinstance(draws, Node) else draws

    @cached_property
    def signature(self) -> str | None:
        """Equal for formulas that make the same value from the same draws. None if more than the draws bear on it."""
        traced = self._first_try
        if traced is None or traced.machine.retries or self.draws is None or not isinstance(traced.value, Node):
            return None
        nodes = reachable([traced.value])
        if any(node.loop or (node.op == "input" and node.detail is None) for node in nodes):
            return None
        numbers = {node: number for number, node in enumerate(nodes)}
        return repr([self.draws, *((node.op, node.detail, [numbers[arg] for arg in node.args]) for node in nodes)])

    def condition(self, allowed: Allowed) -> Node | None:
        """What an allowed result implies about the draws, or None if the call is beyond analysis."""
        if allowed not in self._conditions:
            self._conditions[allowed] = self._exact and _condition(self._exact, allowed)
        return self._conditions[allowed]

    def can_give(self, allowed: Allowed) -> bool:
        condition = self.condition(allowed) or (self._ranged and _condition(self._ranged, allowed))
        return condition is None or not condition.is_const or bool(condition.detail)

    @cached_property
    def extent(self) -> str:
        """The values that it gives, in words, where a range says it."""
        value = self._ranged and self._ranged.value
        if not isinstance(value, Node):
            return ""
        return (
            f"whole numbers from {value.lo} to {value.hi}" if value.kind == "int" else f"{value.lo:g} to {value.hi:g}"
        )


def _condition(traced: _Traced, allowed: Allowed) -> Node | None:
    m, value, g = traced.machine, traced.value, traced.machine.g
    if not isinstance(value, Node):
        before = m.checkpoint()
        try:
            holds = g.node(operators.truth(m, m.call(allowed.admits, value)))
            return holds if m.undecided is before.undecided else None
        except (Unsupported, DeadEnd):
            return None
        finally:
            m.roll_back(before)
    holds = g.false
    for lo, hi in allowed.intervals:  # as `admits` would, but at once: files have thousands of lines
        test = numbers.between(m, value, lo, hi)
        if test.op == "within" and test.args[0].kind == "float" and not allowed.is_negated:
            test = narrowed(g, test.args[0], *test.detail) or test
        holds = g.op("or", holds, test)
    return g.op("not", holds) if allowed.is_negated else holds
