"""WELL512a, by Panneton, L'Ecuyer and Matsumoto (2006). The shifts and the mask 0xDA442D24 are the paper's."""

from collections.abc import Sequence
from typing import Annotated

from reroll.engines.base import Engine
from reroll.engines.state import Words


class Well512(Engine):
    # A shift register with the newest word first. The original moves an index instead,
    # which in a kernel would differ from lane to lane after any draw inside a branch.
    words: Annotated[Sequence[int], Words(32, 16, is_tuple=True)]

    def _shift(self, word: int) -> int:
        """The step's one right shift. GameMaker's HTML5 runner overrides it, since its shift copies the sign."""
        return word >> 11

    def draw(self) -> int:
        s = self.words
        p = (s[0] ^ (s[0] << 16) ^ s[13] ^ (s[13] << 15)) & 0xFFFFFFFF
        q = s[9] ^ self._shift(s[9])
        r = p ^ q
        new = (s[15] ^ (s[15] << 2) ^ (q << 28) ^ p ^ (p << 18) ^ r ^ ((r << 5) & 0xDA442D24)) & 0xFFFFFFFF
        self.words = (new, r, *s[1:15])
        return new

    def undraw(self) -> None:
        """Steps back once."""
        s = self.words
        q = s[10] ^ self._shift(s[10])
        p = s[1] ^ q
        first = (p ^ s[14] ^ (s[14] << 15)) & 0xFFFFFFFF
        last = (s[0] ^ (q << 28) ^ p ^ (p << 18) ^ s[1] ^ ((s[1] << 5) & 0xDA442D24)) & 0xFFFFFFFF
        for count in (2, 4, 8, 16):  # Together these undo `s[15] ^ (s[15] << 2)`.
            last = (last ^ (last << count)) & 0xFFFFFFFF
        self.words = ((first ^ (first << 16)) & 0xFFFFFFFF, *s[2:], last)
