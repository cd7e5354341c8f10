"""sead::Random, of Nintendo's own library: xorshift128, seeded as the Mersenne Twister begins."""

from reroll.arithmetic import f32
from reroll.engines.arguments import c_int, c_unsigned, real, whole
from reroll.engines.cores.xorshift128 import Xorshift128

_MULTIPLIER = 1812433253
_INVERSE = pow(_MULTIPLIER, -1, 2**32)


class Sead(Xorshift128):
    name = "sead"
    title = "Nintendo's sead::Random (3DS, Wii U and Switch)"
    evidence = "a decompilation (open-ead/sead), compiled and run; it marks the ranges, reals and getBool as unchecked"
    popularity = 0.3
    language = "c"
    seeding_calls = ("init",)
    single_precision = ("getF32", "getF32Range")
    dice_formulas = ("getU32({n}) + 1",)
    refused = dict.fromkeys(("getF64", "getF64Range", "getS64Range"), "nobody has compared it with a game")

    def seed(self, n: int) -> None:
        self.x = _following(whole(n) & 0xFFFFFFFF, 1)
        self.y = _following(self.x, 2)
        self.z = _following(self.y, 3)
        self.w = _following(self.z, 4)

    def init(self, seed: int) -> None:
        self.seed(c_unsigned(seed))

    def getU32(self, count: int | None = None) -> int:
        return self.draw() if count is None else (self.draw() * c_unsigned(count)) >> 32

    def getU64(self) -> int:
        high = self.draw()
        return (high << 32) | self.draw()

    def getS32Range(self, low: int, high: int) -> int:
        """The result is below `high`."""
        low, high = c_int(low), c_int(high)
        if not 0 <= high - low < 2**31:
            raise ValueError("the range must rise, and its size must fit an int")
        return low + ((self.draw() * (high - low)) >> 32)

    def getF32(self) -> float:
        return (self.draw() >> 9) / 2**23

    def getF32Range(self, low: float, high: float) -> float:
        low, high = f32(real(low)), f32(real(high))
        return f32(low + f32(f32(high - low) * self.getF32()))

    def getBool(self) -> bool:
        return self.draw() >= 2**31

    def shown_state(self) -> list[int]:
        return [self.x, self.y, self.z, self.w]

    def seed_behind(self) -> int | None:
        mixed = (self.x - 1) * _INVERSE % 2**32
        return mixed ^ (mixed >> 30) if self.y == _following(self.x, 2) else None


def _following(word: int, place: int) -> int:
    """Return the seeding's next word, as init_genrand of the Mersenne Twister makes it."""
    return (_MULTIPLIER * (word ^ (word >> 30)) + place) & 0xFFFFFFFF
