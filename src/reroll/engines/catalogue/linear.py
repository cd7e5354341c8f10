"""Generators whose step is linear over GF(2), named by that step, as in linear-16-r1x7fff-l6x8000-l14x8000.

After the width comes each term of an exclusive or: the state shifted left or right, and a mask in hexadecimal. A last
part such as c00ff is a constant term.
"""

import re
from typing import Annotated, ClassVar

from reroll.compiler_hints import cached_constant
from reroll.engines.catalogue.lcg import WholeState
from reroll.engines.state import Words
from reroll.errors import RerollError

NAME = re.compile(r"linear-(\d{1,2})((?:-[lr]\d{1,2}x[0-9a-f]{1,16}){1,128})(?:-c([0-9a-f]{1,16}))?")


class LinearStep(WholeState):
    """The step. `linear` makes a subclass that has the terms: for each, a shift to one side and a mask."""

    lefts: ClassVar[tuple[int, ...]]
    rights: ClassVar[tuple[int, ...]]
    masks: ClassVar[tuple[int, ...]]
    constant: ClassVar[int]

    def draw(self) -> int:
        word = self.constant
        for term in range(len(self.masks)):
            word ^= ((self.s >> self.rights[term]) << self.lefts[term]) & self.masks[term]
        self.s = word
        return word


def linear_named(name: re.Match[str]) -> type[WholeState]:
    """Return the engine for a name that NAME has matched."""
    bits, constant = int(name[1]), int(name[3] or "0", 16)
    # Each term is a shift, which is negative if it goes right, and a mask.
    terms = [
        (int(shift) if side == "l" else -int(shift), int(mask, 16))
        for side, shift, mask in re.findall(r"([lr])(\d+)x(\w+)", name[2])
    ]
    if not 2 <= bits <= 64 or constant >> bits or any(mask >> bits or abs(shift) >= bits for shift, mask in terms):
        raise RerollError("In linear-W-..., the width W must be from 2 to 64, and each shift and mask must fit it.")
    columns = [0] * bits
    for bit in range(bits):
        for shift, mask in terms:
            if bit + shift >= 0:
                columns[bit] ^= (1 << (bit + shift)) & mask
    return linear(tuple(columns), constant)


@cached_constant
def linear(columns: tuple[int, ...], constant: int = 0) -> type[WholeState]:
    """Return the engine in which bit i of the state, if it is set, adds `columns[i]` to the next state.

    The columns are those of a matrix over GF(2). Each of its diagonals is one shift with a mask.
    """
    bits = len(columns)
    terms = []
    for shift in range(1 - bits, bits):
        mask = sum(column & (1 << (bit + shift)) for bit, column in enumerate(columns) if bit + shift >= 0)
        if mask:
            terms.append((shift, mask))
    terms = terms or [(0, 0)]  # A name needs at least one term.
    parts = [f"{'r' if shift < 0 else 'l'}{abs(shift)}x{mask:x}" for shift, mask in terms]
    sums = [f"(x {'>>' if shift < 0 else '<<'} {abs(shift)} & {mask:#x})" for shift, mask in terms]
    if constant:
        parts.append(f"c{constant:x}")
        sums.append(hex(constant))
    members = {
        "__module__": __name__,
        "__annotations__": {"s": Annotated[int, Words(bits)]},
        "name": "-".join(["linear", str(bits), *parts]),
        "title": f"x becomes {' ^ '.join(sums)}",
        "evidence": WholeState.evidence,
        "lefts": tuple(max(shift, 0) for shift, _ in terms),
        "rights": tuple(max(-shift, 0) for shift, _ in terms),
        "masks": tuple(mask for _, mask in terms),
        "constant": constant,
        "modulus": 2**bits,
        "draw_bits": bits,
        "draw_max": 2**bits - 1,
        "seeds": range(2 ** min(bits, 32)),
        "has_more_seeds": bits > 32,
    }
    return type("LinearStep", (LinearStep,), members)
