"""A step that is linear over GF(2), run on unknowns: each bit is an equation's left side, as in `algebra.gf2`."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import reduce
from operator import itemgetter, xor
from typing import Any

from reroll.compiler_hints import cached_constant
from reroll.engines import Engine, state
from reroll.engines.analysis.structure import Linear, any_generator, sample_states, stepper

WORD = 32
Words = list[list[int]]  # the packed state in pieces of 32 bits, lowest first
Sources = list[tuple[int, int]]  # the words and bits to add up

ONE = -1, 0  # `Words` ends with a word whose first bit is the constant 1


def unknown_words(engine: type[Engine]) -> Words:
    count = -(-state.used_bits(engine).bit_length() // WORD)
    return [[2 << (word * WORD + bit) for bit in range(WORD)] for word in range(count)] + [[1]]


class BitStep:
    """A step as a matrix over GF(2), found by probing.

    Most words of a large state only move, and one probe shows that.
    """

    def __init__(self, engine: type[Engine], linear: Linear, phase: int) -> None:
        step, mask = stepper(engine), state.used_bits(engine) & ~linear.counter
        origin, origin_draw = step(phase)
        pattern = sample_states(engine, 1)[0] & mask
        count = -(-state.used_bits(engine).bit_length() // WORD)
        self.live = 0  # the bits that matter
        self.outputs: dict[int, Sources] = defaultdict(list)
        sources: dict[int, Sources] = defaultdict(list)
        moves: dict[int, int] = {}

        def effect(change: int) -> tuple[int, int]:
            packed, draw = step(phase | change)
            return packed ^ origin, (draw ^ origin_draw) & linear.outputs

        def record(source: tuple[int, int], changed: int, draw: int) -> None:
            for table, bits in ((sources, changed), (self.outputs, draw)):
                for bit in _set_bits(bits):
                    table[bit].append(source)

        record(ONE, origin & mask, origin_draw & linear.outputs)
        for word in range(count):
            value = ((pattern >> (word * WORD)) & 0xFFFFFFFF) | 0x80000001
            if count > 64 and ((mask >> (word * WORD)) & 0xFFFFFFFF) == 0xFFFFFFFF:
                changed, draw = effect(value << (word * WORD))
                target = (changed.bit_length() - 1) // WORD
                if changed and not draw and changed == value << (target * WORD) and target not in moves:
                    moves[target], self.live = word, self.live | (0xFFFFFFFF << (word * WORD))
                    continue
            for bit in _set_bits((mask >> (word * WORD)) & 0xFFFFFFFF):
                changed, draw = effect(1 << (word * WORD + bit))
                record((word, bit), changed, draw)
                self.live |= bool(changed or draw) << (word * WORD + bit)
        self._computed = {
            word: [
                sources[word * WORD + bit] + [(moves[word], bit)] if word in moves else sources[word * WORD + bit]
                for bit in range(WORD)
            ]
            for word in range(count)
            if word not in moves or any(word * WORD + bit in sources for bit in range(WORD))
        }
        self._move: Callable[[Words], tuple[list[int], ...]] = itemgetter(*(moves.get(w, 0) for w in range(count)), -1)

    def apply(self, words: Words) -> Words:
        following = list(self._move(words))
        for word, bits in self._computed.items():
            following[word] = [_sum(words, sources) for sources in bits]
        return following

    def output(self, words: Words, bit: int) -> int:
        """A bit of the draw that this step makes."""
        return _sum(words, self.outputs[bit])


@cached_constant
def bit_step(engine: type[Engine], linear: Linear, phase: int) -> BitStep:
    """Phases that step a random state alike have one matrix."""
    return _bit_step(engine, linear, _alike_phases(engine, linear)[phase])


@cached_constant
def _bit_step(engine: type[Engine], linear: Linear, phase: int) -> BitStep:
    return BitStep(engine, linear, phase)


@cached_constant
def _alike_phases(engine: type[Engine], linear: Linear) -> dict[int, int]:
    step, pattern, firsts = stepper(engine), sample_states(engine, 1)[0] & ~linear.counter, dict[object, int]()
    results = {phase: step(pattern | phase) for phase in linear.phases}
    return {phase: firsts.setdefault((new & ~linear.counter, draw), phase) for phase, (new, draw) in results.items()}


class Outputs:
    """The bits of the draws from one phase on, each as the left side of an equation.

    Other phases often reach the same states in another order, as V8's cache does. With `shared`, all are kept there by
    what they make of a random state, so that each is worked out once. Without it, positions must not go back.
    """

    def __init__(self, engine: type[Engine], linear: Linear, phase: int, shared: dict[int, Any] | None) -> None:
        self._engine, self._linear, self._shared = engine, linear, shared
        self._first, self._words = linear.phases.index(phase), {0: unknown_words(engine)}
        self._witness = any_generator(engine, (sample_states(engine, 1)[0] & ~linear.counter) | phase)
        self._reached = 0

    def _step_at(self, position: int) -> BitStep:
        phases = self._linear.phases
        return bit_step(self._engine, self._linear, phases[(self._first + position) % len(phases)])

    def form(self, position: int, bits: tuple[int, ...]) -> int:
        """The sum of those bits of the draw at that position."""
        while self._reached < position:
            self._advance()
        step, words = self._step_at(position), self._words[position]
        return reduce(xor, [step.output(words, bit) for bit in bits])

    def _advance(self) -> None:
        at, self._reached = self._reached, self._reached + 1
        if self._shared is None:
            self._words = {at + 1: self._step_at(at).apply(self._words[at])}
            return
        self._witness.draw()
        if (key := self._witness.packed & ~self._linear.counter) not in self._shared:
            self._shared[key] = self._step_at(at).apply(self._words[at])
        self._words[at + 1] = self._shared[key]


def _sum(words: Words, sources: Sources) -> int:
    if len(sources) == 1:
        return words[sources[0][0]][sources[0][1]]
    return reduce(xor, [words[word][bit] for word, bit in sources], 0)


def _set_bits(number: int) -> Iterator[int]:
    while number:
        yield (top := number.bit_length() - 1)
        number ^= 1 << top
