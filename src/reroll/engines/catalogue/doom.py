"""Doom: a fixed table of 256 bytes, and an index that goes round it."""

from typing import Annotated

from reroll.engines.arguments import whole
from reroll.engines.base import Engine
from reroll.engines.state import Words
from reroll.errors import NotEstablished

# This is `rndtable` of m_random.c.
TABLE = bytes.fromhex("""
    00 08 6d dc de f1 95 6b 4b f8 fe 8c 10 42 4a 15 d3 2f 50 f2 9a 1b cd 80 a1 59 4d 24 5f 6e 55 30
    d4 8c d3 f9 16 4f c8 32 1c bc 34 8c ca 78 44 91 3e 46 b8 be 5b c5 98 e0 95 68 19 b2 fc b6 ca b6
    8d c5 04 51 b5 f2 91 2a 27 e3 9c c6 e1 c1 db 5d 7a af f9 00 af 8f 46 ef 2e f6 a3 35 a3 6d a8 87
    02 eb 19 5c 14 91 8a 4d 45 a6 4e b0 ad d4 a6 71 5e a1 29 32 ef 31 6f a4 46 3c 02 25 ab 4b 88 9c
    0b 38 2a 92 8a e5 49 92 4d 3d 62 c4 87 6a 3f c5 c3 56 60 cb 71 65 aa f7 b5 71 50 fa 6c 07 ff ed
    81 e2 4f 6b 70 a6 67 f1 18 df ef 78 c6 3a 3c 52 80 03 b8 42 8f e0 91 e0 51 ce a3 2d 3f 5a a8 72
    3b 21 9f 5f 1c 8b 7b 62 7d c4 0f 46 c2 fd 36 0e 6d e2 47 11 a1 5d ba 57 f4 8a 14 34 7b fb 1a 24
    11 2e 34 e7 e8 4c 1f dd 54 25 d8 a5 d4 6a c5 f2 62 2b 27 af fe 91 be 54 76 de bb 88 78 a3 ec f9
""")


class Doom(Engine):
    name = "doom"
    title = "Doom: P_Random and M_Random, each with an index of its own; the seed is where both start"
    evidence = "the vendor's source (id Software's m_random.c), compiled and run"
    language = "c32"
    seeds = range(256)
    draw_bits = 8
    seeding_calls = ("seed", "M_ClearRandom")
    dice_formulas = ("P_Random() % {n} + 1",)

    # The stream is that of the call which was made last. So either call alone can be skipped, searched and cracked.
    index: Annotated[int, Words(8)]

    extras = ("last_call", "first_index", "other_index")
    last_call: int | None = None  # 0 for P_Random, 1 for M_Random
    first_index: int | None = None  # Where both indexes started.
    other_index: int | None = None  # The index of the call that was not made last, once both have been made.

    def seed(self, n: int) -> None:
        self.index = self.first_index = whole(n) & 255
        self.last_call = self.other_index = None

    def draw(self) -> int:
        self.index = (self.index + 1) & 255
        return TABLE[self.index]

    def M_ClearRandom(self) -> None:
        self.seed(0)

    def P_Random(self) -> int:
        return self._draw_for(0)

    def M_Random(self) -> int:
        return self._draw_for(1)

    def _draw_for(self, call: int) -> int:
        """Draw for P_Random (0) or M_Random (1). If the other call was made last, their indexes change places first."""
        if self.last_call is not None and self.last_call != call:
            waiting = self.first_index if self.other_index is None else self.other_index
            if waiting is None:
                raise NotEstablished("P_Random and M_Random have an index each, and only one is known. Use one call.")
            self.other_index = self.index
            self.index = int(waiting) & 255
        self.last_call = call
        return self.draw()

    def _save_extras(self) -> str:
        """Return one number, with `last_call` in its high byte and `other_index` in its low one."""
        return "" if self.other_index is None else str(256 * (self.last_call or 0) + self.other_index)

    def _restore_extras(self, text: str) -> None:
        if not (text.isdigit() and int(text) < 512):
            raise ValueError
        self.last_call, self.other_index = divmod(int(text), 256)

    def shown_state(self) -> list[int]:
        return [self.index]
