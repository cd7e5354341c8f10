"""Jumping a step that is linear over GF(2).

If the states obey a recurrence p, then x**n modulo p says which of the next few add up to the n-th.
A round is one draw, or one whole turn of the counter if the step has one.
"""

from typing import Any

from reroll.algebra import polynomials
from reroll.engines import state
from reroll.engines.analysis.structure import Linear, sample_states
from reroll.errors import RerollError

# The factor x + 1 makes every sum one of an odd number of states, which keeps constants and counters right.
_START = 0b11
_recurrences: dict[type, int] = {}


def advance(rng: Any, draws: int) -> None:
    for _ in range(draws):
        rng.draw()


def jump_linear(rng: Any, step: Linear, draws: int) -> None:
    cls, period = type(rng), len(step.phases)
    if (rng.packed & step.counter) not in step.phases:  # a freshly seeded counter may be off its cycle
        rng.draw()
        draws -= 1
    rounds, rest = divmod(draws, period)
    if cls not in _recurrences:
        _recurrences[cls] = polynomials.multiply(_START, _of_the_draws(rng.copy(), step))
    while True:
        recurrence = _recurrences[cls]
        weights = weights_of_jump(recurrence, rounds)
        residue, target = _add_up(rng.copy(), period, recurrence, weights)
        if not residue:  # proof that the recurrence holds for this very state
            break
        _recurrences[cls] = polynomials.multiply(recurrence, _missing_factor(rng, step, residue))
    loses_bits = not recurrence & 1
    if rounds < 0 and loses_bits:
        _check_return(rng, target, -rounds * period)
    rng.packed = target
    advance(rng, rest)


def weights_of_jump(recurrence: int, rounds: int) -> int:
    """Return the polynomial that selects the coming states whose sum is the state `rounds` rounds away."""
    # A factor x**lost means that some bits are dropped in the first `lost` rounds. Without it, x has an inverse.
    lost = polynomials.degree(recurrence & -recurrence)
    return polynomials.power_of_x(rounds - lost, recurrence >> lost) << lost


def recurrence_of(rng: Any, step: Linear) -> int:
    """A polynomial that the generator's states obey from here on, a round at a time."""
    jump_linear(rng.copy(), step, 64 * len(step.phases))
    return _recurrences[type(rng)]


def _state_bits(rng: Any) -> int:
    return state.used_bits(type(rng)).bit_count()


def _of_the_draws(rng: Any, step: Linear) -> int:
    """The recurrence of a linear bit of the draws. It is most of the states' own, and far quicker to find."""
    if not step.outputs & 1:
        return 1
    draws = [rng.draw() & 1 for _ in range(2 * (_state_bits(rng) + 1) * len(step.phases))]
    return polynomials.minimal_polynomial(draws[:: len(step.phases)])


def _add_up(rng: Any, period: int, first: int, second: int) -> tuple[int, int]:
    """The sums of the coming states that two polynomials select."""
    first_sum = second_sum = 0
    for in_first, in_second in zip(f"{first:b}"[::-1], f"{second:0{first.bit_length()}b}"[::-1], strict=True):
        if "1" in (in_first, in_second):
            packed = rng.packed
            first_sum ^= packed if in_first == "1" else 0
            second_sum ^= packed if in_second == "1" else 0
        advance(rng, period)
    return first_sum, second_sum


def _missing_factor(rng: Any, step: Linear, residue: int) -> int:
    """A factor of the recurrence that the step's linear part obeys from the state `residue`."""
    moved, origin, phase = rng.copy(), rng.copy(), rng.packed & step.counter
    moved.packed, origin.packed = residue | phase, phase
    view = sample_states(type(rng), 1)[0]
    view ^= 0 if (view & residue).bit_count() & 1 else residue & -residue  # so the first bit is 1
    bits: list[int] = []
    while len(bits) < 2 * _state_bits(rng) and (difference := moved.packed ^ origin.packed):
        bits.append((difference & view).bit_count() & 1)
        advance(moved, len(step.phases))
        advance(origin, len(step.phases))
    return polynomials.minimal_polynomial(bits) if difference else 1 << len(bits)


def _check_return(rng: Any, target: int, draws: int) -> None:
    """A step that drops bits can be undone only if the dropped bits never reach a draw."""
    expected, returned = rng.copy(), rng.copy()
    returned.packed = target
    returned.skip(draws)
    if any(expected.draw() != returned.draw() for _ in range(len(state.word_bits(type(rng))) + 64)):
        raise RerollError(f"No state of {rng.name} leads to this one, so it cannot step back.")
