"""UnityEngine.Random: Marsaglia's xorshift128."""

from reroll.arithmetic import f32, i32
from reroll.engines.arguments import int32, whole
from reroll.engines.cores.xorshift128 import Xorshift128

_STEP = f32(1 / 8388607)  # Unity divides 23 bits by 2**23 - 1. This product is the same for all of them.


class Unity(Xorshift128):
    name = "unity"
    title = "UnityEngine.Random (4.7 to 6000.0)"
    evidence = "values published from the real engine; none for a negative seed or an ARM build"
    popularity = 4
    language = "csharp"
    seeding_calls = ("InitState",)
    single_precision = ("value", "Range")
    dice_formulas = ("Range(1, {n} + 1)",)
    refused = dict.fromkeys(
        ["insideUnitCircle", "insideUnitSphere", "onUnitSphere", "rotation", "rotationUniform"],
        "it is in Unity's native code, which is not public",
    ) | {"ColorHSV": "nobody has shown how Unity's runtimes round its floats"}

    def seed(self, n: int) -> None:
        self.x = n & 0xFFFFFFFF
        self.y = _following(self.x)
        self.z = _following(self.y)
        self.w = _following(self.z)

    def InitState(self, seed: int) -> None:
        self.seed(whole(seed))

    def value(self) -> float:
        return f32((self.draw() & 0x7FFFFF) * _STEP)

    def Range(self, a: int | float, b: int | float) -> float:
        """With two ints the result is never b, as in C#'s overload."""
        if isinstance(a, int) and isinstance(b, int):
            a, b = int32(a), int32(b)
            if a == b:
                return a
            return a + self.draw() % (b - a) if a < b else a - self.draw() % (a - b)
        t = self.value()
        return f32(f32(f32(a) * t) + f32(f32(1 - t) * f32(b)))  # any other arrangement changes the last bits

    def shown_state(self) -> list[int]:
        return [i32(word) for word in (self.x, self.y, self.z, self.w)]

    def seed_behind(self) -> int | None:
        return i32(self.x) if self.y == _following(self.x) else None


def _following(word: int) -> int:
    """Return the seeding's next word."""
    return (1812433253 * word + 1) & 0xFFFFFFFF
