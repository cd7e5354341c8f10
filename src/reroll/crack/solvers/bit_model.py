"""A step that is linear over GF(2), run on unknowns in place of bits (symbolic execution).

Each bit of the first state is an unknown. Each bit of a later state or draw is then a *form*: a sum of some unknowns
and perhaps 1, written as an integer as in `algebra.gf2`. A form and the bit that was seen make an equation.

Some engines have a counter in their state, such as the place in V8's cache, and step differently for each of its
values. Such a value is a *phase*. It is no unknown, and callers try each one.

For example, after the step `x ^= x << 1`, bit 1 of the state has the form 0b110: bit 0 plus bit 1 of the first state,
with no constant.

`BitStep` learns one step by probing the real engine, and applies it to a `SymbolicState`. `Outputs` chains such steps,
and gives the form of any bit of any draw. Nothing here solves: `linear` and `gapped` do that.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import reduce
from operator import itemgetter, xor

from reroll.compiler_hints import cached_constant
from reroll.engines import Engine, state
from reroll.engines.analysis.structure import Linear, any_generator, sample_states, stepper

WORD_BITS = 32
WORD_MASK = (1 << WORD_BITS) - 1
WORD_ENDS = 1 | 1 << (WORD_BITS - 1)  # with both set in a probe, a shifted word cannot pass for a moved one
MANY_WORDS = 64  # a state of fewer is quick to probe bit by bit

# The packed state as forms, in words of 32, lowest first. One more word at the end holds the constant 1. In a form, bit
# 0 is the constant, so bit i of the first state is `2 << i`.
SymbolicState = list[list[int]]
Source = tuple[int, int]  # a word of a `SymbolicState`, and a bit of that word
ONE: Source = -1, 0


def _word_count(engine: type[Engine]) -> int:
    return math.ceil(state.used_bits(engine).bit_length() / WORD_BITS)


def _unknown_state(engine: type[Engine]) -> SymbolicState:
    words = [[2 << (word * WORD_BITS + bit) for bit in range(WORD_BITS)] for word in range(_word_count(engine))]
    return [*words, [1]]


class BitStep:
    """One phase's step as a sparse matrix over GF(2). Each column is found by flipping one bit and stepping.

    Most words of a large state only move to another place. One probe shows that, and such a word is then moved whole.
    """

    def __init__(self, engine: type[Engine], linear: Linear, phase: int) -> None:
        step = stepper(engine)  # from a packed state to the next one and the draw
        mask = state.used_bits(engine) & ~linear.counter  # the bits that are unknowns
        origin, origin_draw = step(phase)  # what the state of all zeros gives, which is the constant term
        pattern = sample_states(engine, 1)[0] & mask  # random bits, for probing whole words
        count = _word_count(engine)
        self.live = 0  # a mask of the state's bits that affect the next state or the draw
        self._outputs: dict[int, list[Source]] = defaultdict(list)  # what each bit of the draw is the sum of
        sources: dict[int, list[Source]] = defaultdict(list)  # the same for each bit of the next state
        moves: dict[int, int] = {}  # for a word of the next state, the word that moves there

        def effect(change: int) -> tuple[int, int]:
            """The bits of the next state, and of the draw, that flip if these bits of the state do."""
            packed, draw = step(phase | change)
            return packed ^ origin, (draw ^ origin_draw) & linear.outputs

        def record(source: Source, changed: int, draw: int) -> None:
            """Note that `source` is a term of these bits of the next state, and of these bits of the draw."""
            for bit in _set_bits(changed):
                sources[bit].append(source)
            for bit in _set_bits(draw):
                self._outputs[bit].append(source)

        def moves_to(shift: int) -> int | None:
            """The word to which the word at this shift moves unchanged, if it has no other effect."""
            probe = ((pattern >> shift) & WORD_MASK) | WORD_ENDS
            changed, draw = effect(probe << shift)
            target = (changed.bit_length() - 1) // WORD_BITS
            return target if changed and not draw and changed == probe << (target * WORD_BITS) else None

        record(ONE, origin & mask, origin_draw & linear.outputs)
        for word in range(count):
            shift = word * WORD_BITS
            used = (mask >> shift) & WORD_MASK
            target = moves_to(shift) if count > MANY_WORDS and used == WORD_MASK else None
            if target is not None and target not in moves:  # a second word that goes there is probed bit by bit
                moves[target] = word
                self.live |= WORD_MASK << shift
                continue
            for bit in _set_bits(used):
                changed, draw = effect(1 << (shift + bit))
                record((word, bit), changed, draw)
                if changed or draw:
                    self.live |= 1 << (shift + bit)
        self._computed = _computed_words(count, sources, moves)
        # A word that nothing moves to is computed, so what is picked for it here does not matter. The last pick, -1,
        # carries the constant's word over.
        self._move: Callable[[SymbolicState], tuple[list[int], ...]]
        self._move = itemgetter(*(moves.get(word, 0) for word in range(count)), -1)

    def apply(self, words: SymbolicState) -> SymbolicState:
        """Return the next symbolic state. It shares its moved words with `words`, so neither may be changed."""
        following = list(self._move(words))
        for word, bits in self._computed.items():
            following[word] = [_sum(words, sources) for sources in bits]
        return following

    def output(self, words: SymbolicState, bit: int) -> int:
        """The form of one bit of the draw that this step makes."""
        return _sum(words, self._outputs[bit])


def _computed_words(
    count: int, sources: dict[int, list[Source]], moves: dict[int, int]
) -> dict[int, list[list[Source]]]:
    """For each word of the next state that is more than a moved word: the sources of each of its bits."""
    computed = {}
    for word in range(count):
        bits = [sources.get(word * WORD_BITS + bit, []) for bit in range(WORD_BITS)]
        if word not in moves:
            computed[word] = bits
        elif any(bits):  # a moved word with further terms added
            computed[word] = [[*others, (moves[word], bit)] for bit, others in enumerate(bits)]
    return computed


@cached_constant
def bit_step(engine: type[Engine], linear: Linear, phase: int) -> BitStep:
    """The step in this phase. Phases that step alike share one, since probing is slow."""
    return _bit_step(engine, linear, _alike_phases(engine, linear)[phase])


@cached_constant
def _bit_step(engine: type[Engine], linear: Linear, phase: int) -> BitStep:
    return BitStep(engine, linear, phase)


@cached_constant
def _alike_phases(engine: type[Engine], linear: Linear) -> dict[int, int]:
    """For each phase, the first phase that makes the same of a random state, and so all but surely of any state."""
    step, pattern = stepper(engine), sample_states(engine, 1)[0] & ~linear.counter
    first_with_result: dict[tuple[int, int], int] = {}
    alike = {}
    for phase in linear.phases:
        packed, draw = step(pattern | phase)
        alike[phase] = first_with_result.setdefault((packed & ~linear.counter, draw), phase)
    return alike


SharedStates = dict[int, SymbolicState]


class Outputs:
    """The forms of the draws' bits, for a stream that begins in one phase.

    Other phases often reach the same states in another order, as V8's cache does. So the `Outputs` of all phases may
    share a dict of symbolic states. Its key is the state that a real generator, stepped alongside from one random
    state, has reached. Without `shared`, only the latest state is kept, so positions must not go back.

    A *position* is the number of a draw, from 0. Its symbolic state is the one before that draw.
    """

    def __init__(self, engine: type[Engine], linear: Linear, phase: int, shared: SharedStates | None) -> None:
        self._engine = engine
        self._linear = linear
        self._shared = shared
        self._first_phase = linear.phases.index(phase)
        self._states = {0: _unknown_state(engine)}  # by position
        self._alongside = any_generator(engine, (sample_states(engine, 1)[0] & ~linear.counter) | phase)
        self._reached = 0  # the highest position in `_states`, at which `_alongside` also is if states are shared

    def _step_at(self, position: int) -> BitStep:
        phases = self._linear.phases
        return bit_step(self._engine, self._linear, phases[(self._first_phase + position) % len(phases)])

    def form(self, position: int, bits: tuple[int, ...]) -> int:
        """The form of the sum of those bits of the draw at that position."""
        while self._reached < position:
            self._advance()
        step, words = self._step_at(position), self._states[position]
        return reduce(xor, [step.output(words, bit) for bit in bits])

    def _advance(self) -> None:
        at = self._reached
        self._reached += 1
        if self._shared is None:
            self._states = {at + 1: self._step_at(at).apply(self._states[at])}
            return
        self._alongside.draw()
        key = self._alongside.packed & ~self._linear.counter
        if key not in self._shared:
            self._shared[key] = self._step_at(at).apply(self._states[at])
        self._states[at + 1] = self._shared[key]


def _sum(words: SymbolicState, sources: list[Source]) -> int:
    if len(sources) == 1:  # the commonest case, in which a large form need not be copied
        word, bit = sources[0]
        return words[word][bit]
    return reduce(xor, [words[word][bit] for word, bit in sources], 0)


def _set_bits(number: int) -> Iterator[int]:
    while number:
        top = number.bit_length() - 1
        yield top
        number ^= 1 << top
