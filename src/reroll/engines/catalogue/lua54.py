"""math.random in Lua 5.4 and 5.5: xoshiro256**."""

from reroll.arithmetic import i64
from reroll.engines.arguments import int64, whole
from reroll.engines.cores.xoshiro import Xoshiro256StarStarCore


class Lua54(Xoshiro256StarStarCore):
    name = "lua54"
    title = "Lua 5.4 and 5.5: math.random"
    evidence = "the real runtimes: 5.4.4 to 5.5.1"
    language = "lua"
    has_more_seeds = True
    seeding_cost = 20
    seeding_calls = ("randomseed",)
    dice_formulas = ("random({n})",)

    def seed(self, n: int, second: int = 0) -> None:
        # Lua puts 255 in one word so that the state is never all zero, and drops 16 draws to spread the seed.
        self.a, self.b, self.c, self.d = n % 2**64, 255, second % 2**64, 0
        for _ in range(16):
            self.draw()

    def randomseed(self, seed: int, second: int = 0) -> None:
        self.seed(whole(seed), whole(second))

    def random(self, m: int | None = None, n: int | None = None) -> float:
        if m is None:
            return (self.draw() >> 11) / 2**53
        if n is None and m == 0:
            return i64(self.draw())
        low, high = (1, int64(m)) if n is None else (int64(m), int64(n))
        if high < low:
            raise ValueError("the interval is empty")
        span = high - low  # Lua takes just enough low bits, and draws again if the number is too large.
        mask = (1 << span.bit_length()) - 1
        r = self.draw() & mask
        while r > span:
            r = self.draw() & mask
        return low + min(r, span)  # The `min` changes nothing, but tells the compiler the range.
