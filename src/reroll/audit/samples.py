"""What is audited: a sequence of faces, and how likely each should be."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from reroll import files
from reroll.errors import RerollError
from reroll.options import option

# Up to FEW_KINDS dice or players are all judged apart. Among more, only those with MIN_GROUP_ROLLS rolls are.
FEW_KINDS, MIN_GROUP_ROLLS = 20, 10
MAX_SYMBOLS = 2**24  # of raw bytes
MAX_ROLLS, MAX_BYTES = 2_000_000, 64 * 2**20  # of a log
RESIDUES = 80  # a remainder by this has the low four bits and the last digit
Array = np.ndarray[Any, Any]


@dataclass
class Sample:
    """Rolls as numbered faces, with the chances that they are tested against and all else that is known of them."""

    symbols: Array  # each roll's face, from 0. It is empty for a tally
    faces: list[str]
    chances: Array
    described: str  # what the faces are, in words
    written: Sequence[str] = ()  # the first rolls as they were written, if they are numbers
    first: int | None = None  # the number on the first face, where each whole number has a face
    is_bytes: bool = False
    call: str | None = None  # the formula that made the rolls, for cracking
    odds: str = ""  # how likely the faces are, in words
    remark: str = ""
    numbers: Array | None = None  # the number on each face, or in the middle of each bin
    tally: Array | None = None  # the count of each face, where the order is not known
    knows_odds: bool = True  # or else `chances` are only the shares that were seen
    is_shuffled: bool = False  # its lines were sorted, and are now in a random order
    has_order: bool = True  # or else `symbols` are in a random order, and only their counts tell
    span: range | None = None  # of whole numbers that are equally likely
    residues: Array | None = None  # each roll modulo RESIDUES, if there is a span
    hit_chances: Array | None = None  # for each roll, where the faces are a miss and a hit
    throws: Array | None = None  # for each roll, where several dice are thrown together
    is_pooled: bool = False  # its rolls are of mixed dice, each as a score from 1 to 10
    players: Array | None = None  # who made each roll, as an index into `names`
    names: Sequence[str] = ()  # of the players
    dice: dict[str, "Sample"] = field(default_factory=dict)  # the parts of a mixed log
    main_dice: Sequence["Sample"] = ()  # of one player in a mixed log: their rolls of the kinds that they roll most

    @cached_property
    def counts(self) -> Array:
        return np.bincount(self.symbols, minlength=len(self.faces)) if self.tally is None else self.tally

    @property
    def total(self) -> int:
        return int(self.counts.sum())

    @property
    def shares(self) -> Array:
        return np.asarray(self.counts / self.total)

    @property
    def assumed(self) -> str:
        """The null hypothesis that the rolls are tested against, in words."""
        return ", ".join(filter(None, (self.described, self.odds))) + (f" ({self.remark})" if self.remark else "")

    @property
    def is_even(self) -> bool:
        return bool(np.ptp(self.chances) < 1e-12)

    def picked(self, places: Array) -> "Sample":
        """The rolls at these places, in this order."""
        per_roll = ("symbols", "residues", "hit_chances", "throws", "players")
        taken = {name: array[places] for name in per_roll if (array := getattr(self, name)) is not None}
        part = replace(self, written=(), dice={}, **taken)
        if part.hit_chances is not None:
            part.chances = np.array([1 - part.hit_chances.mean(), part.hit_chances.mean()])
        return part


def of_bytes(data: bytes) -> Sample:
    faces, chances = list(map(str, range(256))), np.full(256, 1 / 256)
    return Sample(np.frombuffer(data, np.uint8), faces, chances, "bytes", first=0, is_bytes=True)


def read_bytes(path: str | Path, note: Callable[[str], None]) -> Sample:
    data = files.read_bytes(path, MAX_SYMBOLS + 1)
    if not data:
        raise RerollError(f"{files.label(path)} is empty.")
    if len(data) > MAX_SYMBOLS:
        note(f"Only the first {MAX_SYMBOLS >> 20} MiB are audited. For more, use PractRand.")
    return of_bytes(data[:MAX_SYMBOLS])


def as_bits(sample: Sample, limit: int) -> Array:
    """The bits of the first `limit` rolls, highest first. The faces must be a power of two, and equally likely."""
    size = len(sample.faces)
    if size & (size - 1) or not sample.is_even or sample.tally is not None:
        raise RerollError(
            f"{option('nist')} needs bits: raw bytes with {option('binary')}, or rolls with 2, 4, 8... "
            "equally likely faces."
        )
    shifts = np.arange(size.bit_length() - 1, dtype=np.uint16)[::-1]
    return np.asarray((sample.symbols[:limit, None] >> shifts) & 1).ravel()
