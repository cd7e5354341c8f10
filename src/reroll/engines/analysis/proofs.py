"""Proves from its code that a step has the structure that probes suggest, since a probe can miss a few odd states.

The compiler traces the step with the state's words as unknown inputs. Its analyses then look at the resulting graph.
"""

from collections.abc import Callable
from functools import partial

from reroll.compiler.analysis.congruences import is_affine_modulo, tight_range
from reroll.compiler.analysis.linear_bits import affine_bits
from reroll.compiler.errors import Unsupported
from reroll.compiler.frontend.control.interpreter import Interpreter
from reroll.compiler.frontend.operations.iteration import unpack
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.pipeline import trace
from reroll.compiler.vectorise.strategy import PROVING
from reroll.engines import Engine, state

Word = int | range  # a value that is known, or all that are possible


# `machine.call` runs a function under the compiler's interpreter, which knows each operation by its site.
# `machine.at(key, ...)` gives each round of a loop here a site of its own. Without it, the lists that different rounds
# make would share one heap, and so one type for their items.
def _results(rng: Engine, run: Callable[[Interpreter, object], list[object]]) -> tuple[Node, ...] | None:
    """Trace `run` on a copy of the generator, and return its values as nodes.

    Return None if the code is beyond analysis, or may fail for some input.
    """

    def root(machine: Interpreter) -> tuple[Node, ...]:
        # The copy is made through the interpreter, so that the traced code may change it.
        twin = machine.call(object.__new__, type(rng))
        for name, value in vars(rng).items():
            own = machine.at(name, partial(machine.call, list, value)) if isinstance(value, list) else value
            machine.at(name, partial(machine.call, setattr, twin, name, own))
        # A result may be a constant or a union of numbers. `graph.node`, on each member of a union, makes it one node.
        return tuple(machine.spread(each, machine.graph.node) for each in run(machine, twin))

    try:
        traced = trace(root, PROVING)
    except (Unsupported, TypeError):
        return None
    return traced.results if traced.undecided is traced.graph.false else None


def _traced_steps(rng: Engine, states: list[list[Word]]) -> list[tuple[Node, ...]] | None:
    """Return, for each state, the nodes of the next state's words and then of the draw, or None as `_results` does."""

    def step(machine: Interpreter, twin: object, words: list[Word]) -> list[object]:
        given = (
            machine.graph.input(at, each[0], each[-1]) if isinstance(each, range) else each
            for at, each in enumerate(words)
        )
        machine.call(state.set_words, twin, tuple(given))
        draw = machine.call(type(rng).draw, twin)
        return [*unpack(machine, machine.call(state.get_words, twin), len(words)), draw]

    def run(machine: Interpreter, twin: object) -> list[object]:
        return [each for at, words in enumerate(states) for each in machine.at(at, partial(step, machine, twin, words))]

    # A trace gives one flat tuple of nodes, so it is cut up again: each state has its words and one draw.
    results, size = _results(rng, run), len(states[0]) + 1
    return None if results is None else [results[start : start + size] for start in range(0, len(results), size)]


def is_modular(rng: Engine, modulus: int, highest: int, lowest_result: int = 0) -> bool:
    """Whether the step is affine modulo `modulus`, for every state whose words are each from 0 to `highest`.

    Each word that the step computes must also be reduced, to one of the `modulus` values from `lowest_result` on.
    """
    steps = _traced_steps(rng, [[range(highest + 1)] * len(state.word_bits(type(rng)))])
    if steps is None:
        return False
    for word in steps[0][:-1]:  # the next state's words, without the draw
        lo, hi = tight_range(word)
        is_reduced = lowest_result <= lo and hi < lowest_result + modulus
        # An input is a word that the step only moves.
        if not (word.op == Op.INPUT or (is_reduced and is_affine_modulo(word, modulus))):
            return False
    return True


def is_congruential(rng: Engine, bits: int) -> bool:
    """Whether the step is affine modulo 2**bits, for a state of one field of any width."""
    ((name, words),) = state.fields(type(rng))
    # `is_modular` sees a wider field as separate words of 64 bits (`state.limbs`). So that is traced below, as one
    # number.
    if words.bits <= 64:
        return is_modular(rng, 2**bits, 2**words.bits - 1)

    def run(machine: Interpreter, twin: object) -> list[object]:
        machine.call(setattr, twin, name, machine.graph.input(0, 0, 2**words.bits - 1))
        machine.call(type(rng).draw, twin)
        return [machine.call(getattr, twin, name)]

    results = _results(rng, run)
    return results is not None and tight_range(results[0])[1] < 2**bits and is_affine_modulo(results[0], 2**bits)


def bent_outputs(rng: Engine, phases: tuple[int, ...], counter: int) -> int | None:
    """Return the mask of a draw's bits that may not be linear over GF(2), or None if a bit of the state may not be.

    *Bent* means only "not proved affine" here, and does not refer to the bent functions of cryptography.
    `phases` and `counter` are those of `structure.Linear`. The step is traced once for each value of the counter.
    """
    cls = type(rng)
    # `is_counter` has the counter's mask for each word, so it is 0, or false, for a word that is no part of that.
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
        # The counter's next value must be a constant: it may not depend on the other words.
        if not all(word.is_const for word, counts in zip(words, is_counter, strict=True) if counts):
            return None
        # Each word comes back as a form for each of its bits, which is None where the bit is not affine.
        *changed, drawn = affine_bits([*(word for word in words if word.op != Op.INPUT), draw])
        if any(None in bits for bits in changed):
            return None
        bent |= sum(1 << bit for bit, form in enumerate(drawn) if form is None)
    return bent
