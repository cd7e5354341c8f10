"""Turning facts about a congruential generator's states into the sides of a box, for `lattice` or `bitsets` to search.

Each state is `multiplier * x + increment` for one unknown x. The low bits of x may be guessed, which leaves a high
part h as the unknown: x = guess + h * 2**guessed. Each fact then becomes a `Side`: a multiple of h lies in an interval.
Only the start of that interval depends on the guess, so all the guesses share one lattice. `solve` and `crack` both
build their problems here.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from reroll.algebra.affine import Affine

if TYPE_CHECKING:
    from reroll.algebra.arrays import Words

WORD = 2**64
USEFUL_SHARE = 0.8  # a side that more values pass costs a whole dimension, and gives under a third of a bit
_MAX_NARROW_MODULUS = 2**31  # products of remainders by a larger one may not fit a word


class Side(NamedTuple):
    """The constraint (multiplier * h - start) mod size < width, on the high part h."""

    multiplier: int
    width: int
    size: int  # the number of values that h can have, which is a power of two
    starts: Callable[["Words"], "Words"]  # gives the start for each guess

    @property
    def share(self) -> float:
        """The share of all high parts that pass."""
        return self.width / self.size

    @property
    def tells_unknown(self) -> bool:
        """Whether h can be worked out from its multiple. The first side of a box must be such a one."""
        return self.multiplier % 2 == 1


class Unknown(NamedTuple):
    """A number x of `bits` bits, whose lowest `guessed` bits are tried in turn."""

    bits: int
    guessed: int

    @property
    def size(self) -> int:
        """The number of values that the high part can have."""
        return 1 << (self.bits - self.guessed)

    def interval(self, state: Affine, start: int, width: int) -> Side:
        """The side for (state(x) - start) mod 2**state.bits < width. The state must have more bits than are guessed."""
        # A state with fewer bits than x is scaled up, so that all the sides have the same modulus.
        scale = 1 << (self.bits - state.bits)
        high_width = ((width - 1) >> self.guessed) + 1

        def starts(guesses: "Words") -> "Words":
            word = guesses.dtype.type
            from_guess = (_at_guesses(state, guesses) - word(start % WORD)) >> word(self.guessed)
            # The multiples fall only on every `scale`-th value. Half a step's margin keeps them off the box's edge,
            # whose corners a pruned enumeration leaves out.
            return word(-(scale // 2) % WORD) - from_guess * word(scale)

        return Side(state.multiplier * scale % self.size, high_width * scale, self.size, starts)

    def remainder(self, state: Affine, shift: int, modulus: int, value: int) -> Side:
        """The side for (state(x) >> shift) mod modulus == value.

        The modulus must be odd, the state must be as wide as x, and `shift` at most `guessed`. A guess then fixes the
        remainder r of the state's high part, so that part is r + modulus * q. The quotient q is below size / modulus,
        and dividing by the modulus, modulo `size`, makes that an interval.
        """
        inverse = pow(modulus, -1, WORD)

        def starts(guesses: "Words") -> "Words":
            word, states = guesses.dtype.type, _at_guesses(state, guesses)
            below = ((states & word((1 << self.guessed) - 1)) >> word(shift)) % word(modulus)
            exact = below if modulus < _MAX_NARROW_MODULUS else below.astype(object)
            # value = below + high * 2**(guessed - shift) modulo the modulus, which is solved for high.
            remainders = (value % modulus + modulus - exact) * pow(2, shift - self.guessed, modulus) % modulus
            found: Words = (remainders.astype(word) - (states >> word(self.guessed))) * word(inverse)
            return found

        return Side(state.multiplier * inverse % self.size, self.size // modulus + 1, self.size, starts)


def _at_guesses(state: Affine, guesses: "Words") -> "Words":
    """The state for each guess, if the high part is 0."""
    word = guesses.dtype.type
    return guesses * word(state.multiplier) + word(state.increment)
