"""C++'s minstd_rand and minstd_rand0: Lehmer's generator, with the multipliers of Park and Miller."""

from typing import Annotated

from reroll.engines.arguments import c_unsigned
from reroll.engines.calls.cpp import CppCalls
from reroll.engines.state import Words
from reroll.errors import NotEstablished

P = 2**31 - 1  # The modulus, which is prime.


class _Lehmer(CppCalls):
    seeds = range(1, P)
    seeding_cost = 1
    draw_bits = 31
    dice_formulas = (*CppCalls.dice_formulas, "draw() % {n} + 1")

    x: Annotated[int, Words(31)]

    def seed(self, n: int) -> None:
        self.x = c_unsigned(n) % P or 1

    @classmethod
    def checked_seed(cls, seed: object) -> int:
        number: int = super().checked_seed(seed)
        if not 0 <= number < 2**32:
            raise NotEstablished(
                f"What the seed {number} gives depends on the system. Give {number % 2**32} for Windows or a 32-bit "
                f"program, and {number % 2**64 % P} for 64-bit Linux."
            )
        return number

    def seed_behind(self) -> int | None:
        return self.x if 0 < self.x < P else None


class Minstd(_Lehmer):
    name = "minstd"
    title = "C++'s std::minstd_rand, which multiplies by 48271"
    evidence = "the real libraries: libstdc++ 12 and libc++ 14; Microsoft's source, compiled with GCC"
    popularity = 0.5
    draw_min, draw_max = 1, P - 1

    def draw(self) -> int:
        self.x = self.x * 48271 % P
        return self.x


class Minstd0(_Lehmer):
    name = "minstd0"
    title = "C++'s std::minstd_rand0, which multiplies by 16807 and is GCC's default_random_engine"
    evidence = "the real libraries: libstdc++ 12 and libc++ 14; Microsoft's source, compiled with GCC"
    draw_min, draw_max = 1, P - 1

    def draw(self) -> int:
        self.x = self.x * 16807 % P
        return self.x
