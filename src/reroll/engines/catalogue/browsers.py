"""Math.random in today's browsers. All three have xorshift128+, and differ in its seeding and in the bits they take."""

from collections.abc import Iterator

from reroll.engines.arguments import whole
from reroll.engines.cores.xorshift128plus import Xorshift128Plus, backward, forward_with_sign
from reroll.engines.seedings.murmur import murmur, v8_seeding

_FROM_ALL_ONES = 0xFFFFC000007FFFFF  # the word w for which w ^ (w << 23) has all 64 bits set


class _Browser(Xorshift128Plus):
    language = "javascript"
    has_more_seeds = True
    is_seeded_by_games = False
    seeds = range(1, 2**31)
    dice_formulas = ("floor(random() * {n}) + 1",)

    def seed(self, n: int) -> None:
        n = whole(n)
        self.a, self.b = murmur(n % 2**64), murmur(~n % 2**64)

    def random(self) -> float:
        return self.draw() % 2**53 / 2**53


class Chrome(_Browser):
    name = "chrome"
    title = "Chrome and Edge of 2026: Math.random. Earlier ones match the v8 engines"
    evidence = "the real runtime: Chromium 156"
    popularity = 4

    def random(self) -> float:
        return (self.draw() >> 11) / 2**53

    def find_seeding(self, within: int) -> Iterator[tuple[int, int]]:
        if found := v8_seeding(self.a, self.b, within + 1):
            yield found


class Firefox(_Browser):
    name = "firefox"
    title = "Firefox: Math.random. It has no seed, so Reroll seeds it as Chrome does"
    evidence = "the real runtime: Firefox 153"
    popularity = 2


class Safari(_Browser):
    name = "safari"
    title = "Safari and Bun (JavaScriptCore): Math.random"
    evidence = "the real runtime: JavaScriptCore of WebKitGTK 2.50"
    popularity = 2.0
    seeds = range(1, 2**32)
    has_more_seeds = False
    is_seeded_by_games = True  # The browser seeds it, but with only 32 bits, so `crack` can try the seeds.

    def seed(self, n: int) -> None:
        n = whole(n)
        self.a = self.b = n % 2**32 or 1
        self.draw()

    def seed_behind(self) -> int | None:
        a, b = backward(self.a, self.b)
        return a if a == b < 2**32 else None


class OldSafari(Safari):
    """Here the code that JavaScriptCore compiled shifted right with the sign.

    Calls that went through its C++, as those from Array.from do, gave the stream of `safari`.
    """

    name = "safari-old"
    title = "Safari and Bun until late 2025: Math.random, when it is called directly"
    evidence = "values recorded from Bun (js-randomness-predictor); the seeding is that of safari"
    popularity = 0.5

    def draw(self) -> int:
        self.a, self.b = forward_with_sign(self.a, self.b)
        return (self.a + self.b) % 2**64

    def undraw(self) -> None:
        """Steps back once. Two words lead here, and this step never makes the one whose top bit is set."""
        # Each of these lines undoes one shift and exclusive or of the step, the last first.
        t = self.b ^ self.a ^ (self.a >> 26)
        t ^= (t >> 17) ^ (t >> 34) ^ (t >> 51)
        word = (t ^ (t << 23) ^ (t << 46)) % 2**64
        self.a, self.b = word ^ _FROM_ALL_ONES if word >> 63 else word, self.a
