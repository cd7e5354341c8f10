"""The state of a generator that keeps its most recent words in a ring buffer."""

from reroll.engines import state
from reroll.engines.base import Engine


class Ring(Engine):
    """A step overwrites `words[oldest]`, and moves `oldest` on by one."""

    words: list[int]  # A subclass declares both fields again, with their widths.
    oldest: int

    @property
    def packed(self) -> int:
        """The state with its oldest word first, so that equal states are equal numbers and the step is linear."""
        return state.pack(type(self), [*self.words[self.oldest :], *self.words[: self.oldest], 0])

    @packed.setter
    def packed(self, value: int) -> None:
        # The lowest 32 bits are the place of `oldest`, which is always 0 in a packed state.
        *self.words, self.oldest = state.unpack(type(self), value & ~0xFFFFFFFF)
