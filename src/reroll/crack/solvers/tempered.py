"""Shift registers whose draw is their newest word, scrambled by a linear map, as the Mersenne Twister's is."""

from collections.abc import Iterator
from functools import reduce
from operator import xor

from reroll.compiler_hints import cached_constant
from reroll.crack.solvers.plan import Placed, Plan, Proposal, rewound, whole_draws
from reroll.crack.sweeps import Budget
from reroll.engines import Engine, state
from reroll.engines.analysis.structure import any_generator

MIN_WORDS = 32  # general linear algebra is as quick for fewer


def plan(engine: type[Engine], lines: list[Placed]) -> Plan | None:
    size = state.word_bits(engine).count(engine.draw_bits)
    if not MIN_WORDS <= size <= len(lines) or (rows := _untempering(engine)) is None:
        return None
    draws = whole_draws(engine, lines[: 8 * size])
    first = next((start for start in draws if all(start + i in draws for i in range(size))), None)
    if first is None:
        return None

    def propose(budget: Budget) -> Iterator[Proposal]:
        words = [_untempered(draws[first + i], rows) for i in range(size)]
        rng = any_generator(engine, state.pack(engine, words + [0] * (len(state.word_bits(engine)) - size)))
        used = [line for line in lines if first <= line.position < first + size]
        is_rechecked = len(lines) >= 2 * len(used)  # each word bears on a draw within as many again
        yield Proposal(rewound(rng, first + size), frozenset(() if is_rechecked else (line.roll.line for line in used)))

    return Plan("reading the state off the draws", 0.05, propose)


def _untempered(draw: int, rows: dict[int, tuple[int, int]]) -> int:
    return reduce(xor, (word for bit, (_, word) in rows.items() if (draw >> bit) & 1), 0)


@cached_constant
def _untempering(engine: type[Engine]) -> dict[int, tuple[int, int]] | None:
    """For each bit: the draw that has only that bit, and its word. It is found by elimination on some draws."""
    rng, size = any_generator(engine), state.word_bits(engine).count(engine.draw_bits)
    draws = [rng.draw() for _ in range(size)]
    pairs = list(zip(draws, state.unpack(engine, rng.packed), strict=False))[1:]  # the oldest word may be cut
    rows: dict[int, tuple[int, int]] = {}
    for draw, word in pairs[: 3 * engine.draw_bits]:
        for bit, (other, its_word) in rows.items():
            if (draw >> bit) & 1:
                draw, word = draw ^ other, word ^ its_word
        if draw:
            top = draw.bit_length() - 1
            rows = {bit: (d ^ draw, w ^ word) if (d >> top) & 1 else (d, w) for bit, (d, w) in rows.items()}
            rows[top] = draw, word
        elif word:
            return None
    return rows if len(rows) == engine.draw_bits else None
