"""$RANDOM in bash: 15 bits of Lehmer's generator, and never the same number twice in a row."""

from typing import Annotated

from reroll.engines.arguments import whole
from reroll.engines.base import Engine
from reroll.engines.state import Words

P = 2**31 - 1  # The modulus, which is prime.
_INVERSE = pow(16807, -1, P)


class Bash(Engine):
    name = "bash"
    title = "bash 5.1 and later: $RANDOM"
    evidence = "the real runtime: 5.2"
    popularity = 0.2
    language = "bash"
    seeds = range(P)
    seeding_cost = 1
    draw_bits = 15
    has_exceptions = True
    dice_formulas = ("RANDOM() % {n} + 1",)

    x: Annotated[int, Words(31)]  # This state gives the next number, so bash's memory of the last is not needed.

    def seed(self, n: int) -> None:
        self.x = _following(whole(n) & 0xFFFFFFFF)
        self._pass_over(0)

    def draw(self) -> int:
        number = self._number(self.x)
        self.x = _following(self.x)
        self._pass_over(number)
        return number

    def undraw(self) -> None:
        """Steps back once, and past the states that were passed over."""
        self.x = self.x * _INVERSE % P
        while self.x != 0 and self._number(self.x * _INVERSE % P) == self._number(self.x):
            self.x = self.x * _INVERSE % P

    def _number(self, x: int) -> int:
        """Return the value of $RANDOM for a state."""
        return (x ^ (x >> 16)) & 0x7FFF

    def _pass_over(self, last: int) -> None:
        """Step past the states that would repeat the last number."""
        while self._number(self.x) == last:
            self.x = _following(self.x)

    @classmethod
    def states_giving(cls, draw: int) -> list[range]:
        # Any top 15 bits will do, with the low 15 that make the draw. Bit 15 is free, so each range has two states.
        lowest = ((high << 16) | (draw ^ high) for high in range(2**15))
        return [range(state, state + 2**16, 2**15) for state in lowest]

    def seed_behind(self) -> int | None:
        return self.x * _INVERSE % P if 0 < self.x < P and self._number(self.x) != 0 else None

    def RANDOM(self) -> int:
        return self.draw()


class Bash4(Bash):
    name = "bash4"
    title = "bash 4.0 to 5.0: $RANDOM"
    evidence = "the real runtime: 5.2 with BASH_COMPAT=50"
    popularity = 0.1

    def _number(self, x: int) -> int:
        return x & 0x7FFF

    @classmethod
    def states_giving(cls, draw: int) -> list[range]:
        return [range(draw, 2**31, 2**15)]


def _following(x: int) -> int:
    # Lehmer's generator, with Park and Miller's multiplier. Bash replaces the state 0, which would stay 0.
    return (x or 123459876) * 16807 % P
