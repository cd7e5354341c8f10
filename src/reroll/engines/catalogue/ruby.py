"""Ruby's rand and Random: the Mersenne Twister."""

from reroll.engines.arguments import cut, int64, whole
from reroll.engines.calls.shuffling import Item, fisher_yates
from reroll.engines.seedings.genrand import ArraySeeding, first_words
from reroll.errors import NotEstablished


class Ruby(ArraySeeding):
    name = "ruby"
    title = "Ruby: rand and Random, as in RPG Maker VX Ace"
    evidence = "the real runtime: Ruby 3.1; not compared with RPG Maker's own"
    popularity = 0.5
    language = "ruby"
    has_more_seeds = True
    seeding_cost = 60
    seeding_calls = ("srand",)
    dice_formulas = ("rand({n}) + 1",)

    def seed(self, n: int) -> None:
        n = abs(whole(n))
        if n < 2**33:  # Ruby drops a top word that is 1
            self.words, self.oldest = first_words(n), 0
        else:
            self._seed_by_array(n)

    @classmethod
    def checked_seed(cls, seed: object) -> int:
        number: int = super().checked_seed(seed)
        if abs(number) >= 2**64 and abs(number).bit_length() % 32 == 1:
            raise NotEstablished("A seed of over 64 bits whose top word is 1 has not been compared with Ruby.")
        return number

    def srand(self, seed: int) -> None:
        self.seed(int64(cut(seed)))

    def _below(self, count: int) -> int:
        """Draw below `count`, by taking just enough low bits and drawing again if the number is too large."""
        if not 1 <= count <= 2**32:
            raise ValueError("the range must hold from 1 to 2**32 values")
        if count == 1:
            return 0
        mask = (1 << (count - 1).bit_length()) - 1
        r = self.draw() & mask
        while r >= count:
            r = self.draw() & mask
        return min(r, count - 1)  # The `min` changes nothing, but tells the compiler the range.

    def rand(self, count: int | None = None) -> float:
        if count is None:
            return (((self.draw() >> 5) << 26) + (self.draw() >> 6)) / 2**53
        return self._below(_integer(count))

    def rand_inclusive(self, low: int, high: int) -> int:
        """This is Ruby's rand(low..high)."""
        return _integer(low) + self._below(_integer(high) - _integer(low) + 1)

    def rand_exclusive(self, low: int, high: int) -> int:
        """This is Ruby's rand(low...high)."""
        return _integer(low) + self._below(_integer(high) - _integer(low))

    def shuffle(self, items: list[Item]) -> list[Item]:
        return fisher_yates(items, self._below)

    def sample(self, items: list[Item]) -> Item:
        return items[self._below(len(items))]


def _integer(bound: int) -> int:
    if not isinstance(bound, int):
        raise ValueError("Kernel's rand and Random's differ on a real bound, so give an integer, or scale rand()")
    return bound
