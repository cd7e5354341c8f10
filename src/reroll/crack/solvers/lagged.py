"""Lagged Fibonacci generators, whose state is their last draws, perhaps with the lowest bit of each hidden.

With no hidden bit, a run of whole draws is the state. glibc's rand hides one, and `_hidden_low_bits` works those out.
"""

from collections.abc import Iterator

from reroll.algebra.gf2 import Contradiction, System
from reroll.compiler_hints import cached_constant
from reroll.crack import costs
from reroll.crack.solvers.plan import Placed, Plan, Proposal, can_rewind
from reroll.crack.solvers.windows import first_run, whole_draws
from reroll.crack.sweeps import Budget, Unfinished
from reroll.engines import Engine, state
from reroll.engines.analysis.structure import any_generator, modular_step

MAX_FREE_BITS = 16  # hidden bits that the rolls leave open; each value of them is replayed in plain Python
MAX_WORDS = 128  # of a state; a larger one is slow to probe, and `tempered` takes the Mersenne Twister
MAX_LINES, MAX_DRAWS = 5000, 10_000  # at most these are used, which is many times what the hidden bits need


def plan(engine: type[Engine], lines: list[Placed]) -> Plan | None:
    hidden, size = _count_hidden_bits(engine), len(state.word_bits(engine))
    if hidden is None:
        return None
    draws = whole_draws(engine, lines[:MAX_LINES])
    first = first_run(draws, size)
    if first is None:
        return None

    def propose(budget: Budget) -> Iterator[Proposal]:
        for low_bits in _hidden_low_bits(engine, draws, first) if hidden else [0]:
            rng = any_generator(engine)
            state.set_words(rng, [(draws[first + i] << hidden) | ((low_bits >> i) & 1) for i in range(size)])
            rng.skip(-first - size)
            yield Proposal(rng)

    return Plan("the carries between draws" if hidden else "reading the state off the draws", costs.LAGGED, propose)


@cached_constant
def _count_hidden_bits(engine: type[Engine]) -> int | None:
    """0 or 1, if the state is a shift register of the last draws with that many low bits more."""
    rng, size = any_generator(engine), len(state.word_bits(engine))
    if size > MAX_WORDS:
        return None
    draws = [rng.draw() for _ in range(size)]
    hidden = next((bits for bits in (0, 1) if [word >> bits for word in state.get_words(rng)] == draws), None)
    if hidden is None:
        return None
    if size == 1:  # the draw is the whole state, whatever the step is
        return 0 if hidden == 0 and can_rewind(engine) else None
    step = modular_step(engine)
    if step is None:
        return None
    # The matrix's last row makes the newest word. Hidden bits can be worked out only if that adds two earlier words.
    is_sum_of_two = sorted(filter(None, step.matrix[-1])) == [1, 1] and step.modulus % 2 == 0
    return hidden if is_sum_of_two or not hidden else None


def _hidden_low_bits(engine: type[Engine], draws: dict[int, int], first: int) -> Iterator[int]:
    """Yield each possible value of the hidden bits of the state that begins at `first`, with word i at bit i.

    A word is the sum of two earlier ones, so its hidden bit is the exclusive or of theirs. A draw is then the sum of
    the two earlier draws, plus a carry exactly when both their hidden bits are 1. So each carry gives two equations
    over GF(2).
    """
    step = modular_step(engine)
    assert step
    size = len(step.matrix)
    lags = [size - i for i, weight in enumerate(step.matrix[-1]) if weight]
    system = System((1 << size) - 1)
    bits = {first + i: 2 << i for i in range(size)}  # each position's hidden bit, as a form of `algebra.gf2`
    try:
        for position in range(first + size, min(max(draws), first + MAX_DRAWS) + 1):
            terms = [position - lag for lag in lags]
            bits[position] = bits[terms[0]] ^ bits[terms[1]]
            if all(at in draws for at in (position, *terms)):
                carry = (draws[position] - draws[terms[0]] - draws[terms[1]]) % (step.modulus // 2)
                if carry > 1:  # these draws are not from this generator
                    return
                if carry:
                    for term in terms:
                        system.add(bits[term] ^ 1, 0)  # this hidden bit is 1
    except Contradiction:
        return
    if system.freedom > MAX_FREE_BITS:
        raise Unfinished(f"The rolls leave {system.freedom} hidden bits open. About {2 * size} more would close them.")
    yield from system.solutions()
