"""Proving from its code that a step has the structure that probes suggest. A probe can miss a few odd states."""

from collections.abc import Callable
from functools import partial
from typing import Any

from reroll.compiler.analysis.congruences import is_affine_modulo, tight_range
from reroll.compiler.analysis.linear_bits import affine_bits
from reroll.compiler.errors import Unsupported
from reroll.compiler.frontend.control.interpreter import Interpreter
from reroll.compiler.frontend.operations.iteration import unpack
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.pipeline import trace
from reroll.compiler.vectorise.strategy import PROVING
from reroll.engines import state

Word = int | range  # a value that is known, or all that are possible


def _results(rng: Any, run: Callable[[Interpreter, Any], list[Any]]) -> tuple[Node, ...] | None:
    """What `run` gives for a copy of the generator. None if the code is beyond analysis, or may fail."""

    def root(m: Interpreter) -> tuple[Any, ...]:
        twin = m.call(object.__new__, type(rng))
        for name, value in vars(rng).items():
            own = m.at(name, partial(m.call, list, value)) if isinstance(value, list) else value
            m.at(name, partial(m.call, setattr, twin, name, own))
        return tuple(m.spread(each, m.graph.node) for each in run(m, twin))

    try:
        traced = trace(root, PROVING)
    except (Unsupported, TypeError):
        return None
    return traced.results if traced.undecided is traced.graph.false else None


def _traced_steps(rng: Any, states: list[list[Word]]) -> list[tuple[Node, ...]] | None:
    """For each state, the next state's words and then the draw. None if the code is beyond analysis."""

    def step(m: Interpreter, twin: Any, words: list[Word]) -> list[Any]:
        given = (
            m.graph.input(at, each[0], each[-1]) if isinstance(each, range) else each for at, each in enumerate(words)
        )
        m.call(state.set_words, twin, tuple(given))
        draw = m.call(type(rng).draw, twin)
        return [*unpack(m, m.call(state.get_words, twin), len(words)), draw]

    def run(m: Interpreter, twin: Any) -> list[Any]:
        return [each for at, words in enumerate(states) for each in m.at(at, partial(step, m, twin, words))]

    results, size = _results(rng, run), len(states[0]) + 1
    return None if results is None else [results[start : start + size] for start in range(0, len(results), size)]


def is_modular(rng: Any, modulus: int, highest: int, lowest_result: int = 0) -> bool:
    """Whether a step from words up to `highest` is affine, and gives words among `modulus` consecutive values."""
    steps = _traced_steps(rng, [[range(highest + 1)] * len(state.word_bits(type(rng)))])
    if steps is None:
        return False
    for word in steps[0][:-1]:
        lo, hi = tight_range(word)
        is_reduced = lowest_result <= lo and hi < lowest_result + modulus
        if not (word.op == Op.INPUT or (is_reduced and is_affine_modulo(word, modulus))):
            return False
    return True


def is_congruential(rng: Any, bits: int) -> bool:
    """Whether the step is affine modulo 2**bits, for a state of one field of any width."""
    ((name, words),) = state.fields(type(rng))
    if words.bits <= 64:
        return is_modular(rng, 2**bits, 2**words.bits - 1)

    def run(m: Interpreter, twin: Any) -> list[Any]:
        m.call(setattr, twin, name, m.graph.input(0, 0, 2**words.bits - 1))
        m.call(type(rng).draw, twin)
        return [m.call(getattr, twin, name)]

    results = _results(rng, run)
    return results is not None and tight_range(results[0])[1] < 2**bits and is_affine_modulo(results[0], 2**bits)


def bent_outputs(rng: Any, phases: tuple[int, ...], counter: int) -> int | None:
    """The bits of a draw that may not be linear over GF(2), or None if a bit of the state may not be."""
    cls = type(rng)
    widths, is_counter = state.word_bits(cls), state.unpack(cls, counter)
    states: list[list[Word]] = [
        [word if is_counter[at] else range(2 ** widths[at]) for at, word in enumerate(state.unpack(cls, phase))]
        for phase in phases
    ]
    steps = _traced_steps(rng, states)
    if steps is None:
        return None
    bent = 0
    for *words, draw in steps:
        if not all(word.is_const for word, counts in zip(words, is_counter, strict=True) if counts):
            return None
        *changed, drawn = affine_bits([*(word for word in words if word.op != Op.INPUT), draw])
        if any(None in bits for bits in changed):
            return None
        bent |= sum(1 << bit for bit, form in enumerate(drawn) if form is None)
    return bent
