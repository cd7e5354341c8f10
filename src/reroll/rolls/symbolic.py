"""A formula as IR over unknown draws: what it can give, and what a result says about those draws.

The compiler traces the formula on a generator whose draws are unknown inputs, which gives a graph. For GameMaker 8's
`irandom(5) -> 3`, the graph shows that the call takes one draw (`draws`) and gives 0 to 5 (`bounds`), and that the
result 3 puts the draw in the fourth sixth of its range (`condition`). `crack`'s solvers work from such conditions.

A rejection is a call's throwing away a draw and taking another, as many do to avoid bias. The first try is the course
of the call in which that does not happen. `rejection` says which chances of it count as rare or negligible.

Any answer here may be "not known", as None or as a weaker condition. That only makes `crack` slower, since it replays
every state that it proposes. A condition that is too strict would lose the true state.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

from reroll.compiler.analysis.chance import chance_of
from reroll.compiler.analysis.narrowing import narrowed
from reroll.compiler.errors import Unsupported
from reroll.compiler.frontend.control.interpreter import Interpreter
from reroll.compiler.frontend.core.symbols import Primitive
from reroll.compiler.frontend.operations import numbers
from reroll.compiler.ir.graph import Graph
from reroll.compiler.ir.node import Node, reachable
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.ops import is_bounded
from reroll.compiler.ir.types import Leaf
from reroll.compiler.passes.widths import input_bits_read
from reroll.compiler.pipeline import Traced, trace
from reroll.compiler.results import Number
from reroll.compiler.vectorise.strategy import FIRST_TRY, RANGES, Strategy
from reroll.compiler.vectorise.walker import Walker
from reroll.engines import Engine, state
from reroll.engines.taped import taped
from reroll.rolls.monotone import preimage
from reroll.rolls.rejection import NEGLIGIBLE, is_rare
from reroll.rolls.results import Allowed, Interval
from reroll.rolls.terms import Operation, Term, calls_in, choices_of, pick


class _Traced(NamedTuple):
    whole: Traced
    strategy: Strategy
    value: Node | None  # the result, if it depends on the draws, and is always an int or always a float
    draws: int | Node  # how many draws the formula takes; a node if that depends on the draws


def on_unknown_draws(
    engine: type[Engine], run: Callable[[Interpreter, object], tuple[Node, ...]], strategy: Strategy, **options: Any
) -> Traced | None:
    """The graph of what `run` does with a generator whose draws are inputs, or None if that is beyond analysis."""
    lo, hi = engine.draw_range()

    def draw_at(walker: Walker, position: Node) -> Node:
        return walker.input(position.detail if position.is_const else None, lo, hi)

    read = Primitive(lambda machine, position: machine.deferred(draw_at, [position], Leaf("int", lo, hi)))
    try:
        traced = trace(lambda machine: run(machine, machine.call(taped(engine), read)), strategy, **options)
    except Unsupported:
        return None
    return traced if traced.results else None


class CallAnalysis:
    """A formula traced on symbolic draws. An input's name is its draw's position, or None for a word of the state.

    There are up to three traces, each made on first use:

    - `_first_try` leaves out the loops that draw again after a rejection.
    - `_without_retries` is that same trace if rejections are rare enough to be cases of their own, and otherwise None.
    - `_with_retries` also covers the retries, but only as ranges of values.

    Where a formula is beyond analysis, most answers come from `_inner`, the analysis of the call inside it.
    """

    def __init__(self, term: Term, engine: type[Engine]) -> None:
        self.term, self.engine = term, engine
        self._conditions: dict[Allowed, Node | None] = {}

    def __reduce__(self) -> tuple[type["CallAnalysis"], tuple[Term, type[Engine]]]:
        return CallAnalysis, (self.term, self.engine)  # without its graphs, which are made again if needed

    def _value(self, machine: Interpreter, rng: object) -> object:
        """Trace the formula, with the generator's single words of state unknown too, as a spare Gaussian's flag is."""
        for name, words in state.fields(self.engine):
            if words.length is None and not words.is_real:
                machine.call(setattr, rng, name, machine.graph.input(None, 0, 2**words.bits - 1))
        return machine.call(self.term.value, rng)

    def _trace(self, strategy: Strategy) -> _Traced | None:
        """The formula's result and its number of draws, traced by this strategy. None if it is beyond analysis."""

        def run(machine: Interpreter, rng: object) -> tuple[Node, ...]:
            return *Number.of(machine, self._value(machine, rng)), machine.call(getattr, rng, "cursor")

        if (traced := on_unknown_draws(self.engine, run, strategy)) is None:
            return None
        *parts, draws = traced.results
        value = Number(*parts).node
        if value and value.is_const:
            value = None
        return _Traced(traced, strategy, value, draws.lo if draws.is_const else draws)

    @cached_property
    def _first_try(self) -> _Traced | None:
        return self._trace(FIRST_TRY)

    @cached_property
    def _inner(self) -> "CallAnalysis | None":
        """The analysis of a pick's index, or else of the formula's only call. Either takes the same draws."""
        if isinstance(self.term, Operation) and self.term.function is pick and self.term.second:
            return CallAnalysis(self.term.second, self.engine)
        calls = calls_in(self.term)
        return CallAnalysis(calls[0], self.engine) if len(calls) == 1 and calls[0] is not self.term else None

    @cached_property
    def retry_chance(self) -> float:
        """How often the call rejects a draw and takes another; 1 if the call is beyond analysis."""
        chance = self._own_retry_chance
        return self._inner.retry_chance if self._inner and not is_rare(chance) else chance

    @cached_property
    def _own_retry_chance(self) -> float:
        """The chance of a rejection, from the whole formula's trace. Where it cannot be worked out, 1 stands for it.

        `skipped` has the condition for entering each retry loop that the first try left out.
        """
        traced = self._first_try
        if traced is None or traced.whole.undecided is not traced.whole.graph.false:
            return 1.0
        return sum(chance_of(retry) or 1.0 for retry in traced.whole.skipped)

    @property
    def _without_retries(self) -> _Traced | None:
        return self._first_try if is_rare(self._own_retry_chance) else None

    @cached_property
    def _with_retries(self) -> _Traced | None:
        """A trace whose value ranges are valid, though its draw positions may not be."""
        has_retry_loop = self._first_try is not None and bool(self._first_try.whole.skipped)
        if not has_retry_loop or self._own_retry_chance < NEGLIGIBLE:
            return self._without_retries
        return self._trace(RANGES) or self._without_retries

    @property
    def graph(self) -> Graph:
        """The graph in which callers may build further nodes on this formula's conditions."""
        if self._first_try is None:
            assert self._inner
            return self._inner.graph
        return self._first_try.whole.graph

    @property
    def draws(self) -> int | None:
        """How many draws the call takes, if that is the same except after a rare rejection."""
        if self._without_retries is None and self._inner:
            return self._inner.draws
        return (
            self._without_retries.draws
            if self._without_retries and isinstance(self._without_retries.draws, int)
            else None
        )

    @property
    def least_draws(self) -> int | None:
        """How many draws the call takes if it rejects none, or None if it is beyond analysis."""
        draws = self._first_try.draws if self._first_try else None
        return draws.lo if isinstance(draws, Node) else draws

    @cached_property
    def signature(self) -> str | None:
        """Equal for formulas that make the same value from the same draws. None if more than the draws bear on it."""
        traced = self._first_try
        if traced is None or traced.whole.skipped or self.draws is None or not isinstance(traced.value, Node):
            return None
        nodes = reachable([traced.value])
        if any(node.loop or (node.op == Op.INPUT and node.detail is None) for node in nodes):
            return None
        numbers = {node: number for number, node in enumerate(nodes)}
        return repr([self.draws, *((node.op, node.detail, [numbers[arg] for arg in node.args]) for node in nodes)])

    @cached_property
    def bits_read(self) -> int:
        """How many low bits of its draws can make a difference to it."""
        traced = self._first_try
        if traced and traced.value and self.signature:
            return input_bits_read(traced.value)
        return self._inner.bits_read if self._inner else self.engine.draw_bits

    def condition(self, allowed: Allowed) -> Node | None:
        """What an allowed result implies about the draws of the first try, or None if the call is beyond analysis.

        Solvers can use only simple conditions, such as intervals and remainders, which are those whose chance is
        known. If the whole formula gives none, as `floor(sqrt(random(100)))` may not, its inner call is tried.
        """
        if allowed not in self._conditions:
            traced = self._without_retries
            condition = self._condition(traced, allowed) if traced else None
            if condition is None or chance_of(condition) is None:
                condition = self._through_inner(allowed) or condition
            self._conditions[allowed] = condition
        return self._conditions[allowed]

    def _condition(self, traced: _Traced, allowed: Allowed) -> Node | None:
        """The test that the traced formula's result is allowed.

        A number's test is built on its node. Any other result, such as a name or a list, takes a new trace of `admits`.
        """
        if traced.value:
            return _is_among(traced.whole.graph, traced.value, allowed)

        def run(machine: Interpreter, rng: object) -> tuple[Node, ...]:
            return (machine.call(bool, machine.call(allowed.admits, self._value(machine, rng))),)

        test = on_unknown_draws(self.engine, run, traced.strategy)
        return test.results[0] if test and test.undecided is test.graph.false else None

    def _through_inner(self, allowed: Allowed) -> Node | None:
        """The condition that comes from undoing the pick or the arithmetic around the inner call."""
        if self._inner is None:
            return None
        if choices := choices_of(self.term):
            indexes = tuple((index, index) for index, choice in enumerate(choices) if allowed.admits(choice))
            return self._inner.condition(Allowed(indexes, (), False))
        results = self._inner.bounds and preimage(self.term, allowed, *self._inner.bounds)
        return self._inner.condition(results) if results else None

    @property
    def bounds(self) -> Interval | None:
        """The least and the most that it gives, if it gives a number and those are known."""
        value = self._with_retries and self._with_retries.value
        if isinstance(value, Node) and is_bounded(value):
            return (0, 1) if value.kind == "bool" else (value.lo, value.hi)
        return None

    def can_give(self, allowed: Allowed) -> bool:
        """Whether some draws may give an allowed result. It is False only where that is proved impossible."""
        condition = self.condition(allowed)
        if _is_never(condition):
            return False
        # A first try also gives the values that the call would reject, so the trace with retries may rule out more.
        traced = self._with_retries
        if traced and (condition is None or traced is not self._without_retries):
            return not _is_never(self._condition(traced, allowed))
        return True

    @cached_property
    def extent(self) -> str:
        """The values that it gives, in words, where a range says it."""
        value = self._with_retries and self._with_retries.value
        if not isinstance(value, Node):
            return ""
        return (
            f"whole numbers from {value.lo} to {value.hi}" if value.kind == "int" else f"{value.lo:g} to {value.hi:g}"
        )


def _is_never(condition: Node | None) -> bool:
    """Whether the condition has been simplified to the constant False."""
    return condition is not None and condition.is_const and not condition.detail


def _is_among(graph: Graph, value: Node, allowed: Allowed) -> Node:
    """The graph's test that the value is allowed."""
    holds = graph.false
    for lo, hi in allowed.intervals:  # tracing `admits` would be too slow for thousands of lines
        test = numbers.between(graph, value, lo, hi)
        if test.op == Op.WITHIN and test.args[0].kind == "float" and not allowed.is_negated:
            # Try to turn the interval of reals into one of the integer that they were made from.
            test = narrowed(graph, test.args[0], *test.detail) or test
        holds = graph.op(Op.OR, holds, test)
    return _as_interval(graph, graph.op(Op.NOT, holds) if allowed.is_negated else holds)


def _as_interval(graph: Graph, test: Node) -> Node:
    """Rewrite "outside an interval" as "inside the rest of the range", if the rest is one interval too.

    For a number from 0 to 99, "not 0..29" becomes "30..99", which solvers can use. "not 10..29" stays as it is.
    """
    if test.op != Op.NOT or test.args[0].op != Op.WITHIN:
        return test
    within = test.args[0]
    (number,) = within.args
    if number.kind != "int":
        return test
    lo, hi = within.detail
    if lo == number.lo:
        return graph.within(number, hi + 1, number.hi)
    if hi == number.hi:
        return graph.within(number, number.lo, lo - 1)
    return test
