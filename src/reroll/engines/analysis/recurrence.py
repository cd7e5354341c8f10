"""Jumps a step that is linear over GF(2), by the polynomial method of Haramoto and others (2008).

A polynomial is an int, whose bit i is the coefficient of x**i. It *selects* the states that are i rounds ahead, and
it is a *recurrence* if their exclusive or is always zero. If p is a recurrence, then x**n modulo p selects a few
coming states whose exclusive or is the state n rounds ahead.

For example, 0b1011 is x**3 + x + 1, and says that s[3] ^ s[1] ^ s[0] is zero. Modulo that, x**4 is x**2 + x, so s[4] is
s[2] ^ s[1].

A round is one draw, or one whole turn of the counter if the step has one.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from reroll.algebra import polynomials
from reroll.engines import state
from reroll.engines.analysis.structure import Linear, sample_states
from reroll.errors import RerollError

if TYPE_CHECKING:  # `base` imports this module.
    from reroll.engines.base import Engine

# The factor x + 1 makes every sum one of an odd number of states, which keeps constants and counters right.
_START = 0b11
_recurrences: dict[type, int] = {}  # The best one known for each engine. It grows when a state does not obey it.


def advance(rng: Engine, draws: int) -> None:
    for _ in range(draws):
        rng.draw()


def jump_linear(rng: Engine, step: Linear, draws: int) -> None:
    """Move the generator `draws` draws on, or back. The recurrence is checked on this state, and grown if it fails."""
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
    lost = polynomials.degree(recurrence & -recurrence)  # the index of its lowest set bit
    return polynomials.power_of_x(rounds - lost, recurrence >> lost) << lost


def recurrence_of(rng: Engine, step: Linear) -> int:
    """Return a recurrence that the generator's states obey from here on, a round at a time.

    This extends the engine's cached recurrence if need be, so the result also holds for the states of earlier calls.
    """
    jump_linear(rng.copy(), step, 64 * len(step.phases))  # Any jump mends the recurrence for this state.
    return _recurrences[type(rng)]


def _state_bits(rng: Engine) -> int:
    return state.used_bits(type(rng)).bit_count()


def _of_the_draws(rng: Engine, step: Linear) -> int:
    """Return the recurrence of the draws' lowest bit, if that is linear. It is a quick start on the states' own."""
    if not step.outputs & 1:
        return 1
    # Berlekamp and Massey's algorithm needs twice as many terms as the recurrence's degree.
    draws = [rng.draw() & 1 for _ in range(2 * (_state_bits(rng) + 1) * len(step.phases))]
    return polynomials.minimal_polynomial(draws[:: len(step.phases)])


def _add_up(rng: Engine, period: int, first: int, second: int) -> tuple[int, int]:
    """Return the exclusive or of the coming states that each of two polynomials selects. This moves `rng` on.

    The degree of `second` must not exceed that of `first`.
    """
    first_sum = second_sum = 0
    # The coefficients are read as text, from x**0 up, since shifting a long int for each would take quadratic time.
    for in_first, in_second in zip(f"{first:b}"[::-1], f"{second:0{first.bit_length()}b}"[::-1], strict=True):
        if "1" in (in_first, in_second):
            packed = rng.packed
            if in_first == "1":
                first_sum ^= packed
            if in_second == "1":
                second_sum ^= packed
        advance(rng, period)
    return first_sum, second_sum


def _missing_factor(rng: Engine, step: Linear, residue: int) -> int:
    """Return a factor that the recurrence lacks. `residue` is the sum that it selected, which should have been zero."""
    moved, origin, phase = rng.copy(), rng.copy(), rng.packed & step.counter
    moved.packed, origin.packed = residue | phase, phase
    # The difference from the zero state's run has no constant term. The parity of some of its bits is one sequence.
    view = sample_states(type(rng), 1)[0]
    if not (view & residue).bit_count() & 1:  # The sequence must begin with 1, or it might be all zeros.
        view ^= residue & -residue  # Flipping one of the residue's bits in the view flips the parity.
    bits: list[int] = []
    while len(bits) < 2 * _state_bits(rng) and (difference := moved.packed ^ origin.packed):
        bits.append((difference & view).bit_count() & 1)
        advance(moved, len(step.phases))
        advance(origin, len(step.phases))
    # If the difference has died out after n rounds, the factor is x**n.
    return polynomials.minimal_polynomial(bits) if difference else 1 << len(bits)


def _check_return(rng: Engine, target: int, draws: int) -> None:
    """Raise an error unless drawing on from `target` gives the same draws as `rng` does.

    A step that drops bits can be undone only if the dropped bits never reach a draw.
    """
    expected, returned = rng.copy(), rng.copy()
    returned.packed = target
    returned.skip(draws)
    if any(expected.draw() != returned.draw() for _ in range(len(state.word_bits(type(rng))) + 64)):
        raise RerollError(f"No state of {rng.name} leads to this one, so it cannot step back.")
