"""Dice notation, and the exact distribution of its total."""

import math
import re
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from typing import NamedTuple

import numpy as np

from reroll.audit.samples import Array

MAX_DICE, MAX_TOTALS = 100, 20_000  # the convolutions take time in the square of the number of totals
MAX_KEEPING_WORK = 200_000  # sides times the square of the number of dice
MAX_SIDES = 10**9  # of a single plain die
MAX_CHARACTERS = 200  # that are read of a formula
NEGLIGIBLE = 1e-15  # an exploding die's tail is cut off here
FATE_SIDES = 3  # a Fate die shows -1, 0 or 1

_DIE = r"\d{0,3}[dw](?:\d{1,10}|f|%)"  # "2d6", the German "2w6", "4dF" or "d%"
_RULE = r"(?:[a-z]{1,3}|!{1,2})(?:[<>=]{0,2}\d{1,4})?|[<>]=?\d{1,4}"  # "kh3", "!", "r<2" or ">=5"
_TERM = rf"{_DIE}(?:{_RULE}){{0,8}}"
_LABEL = r"(?: ?\[[a-z_ ][\w ]{0,30}\])?"  # " [fire]"
_NUMBER_FIRST = r"(?:\d{1,4} ?\+ ?)?"  # the "3 + " of "3 + 1d6"
_FURTHER_TERM = rf" ?[-+*/] ?[-+]?(?:{_TERM}|\d{{1,6}}){_LABEL}"  # " + 1d4", or " - 2"
# This finds notation in a text, also with rules that `parse` does not know.
NOTATION = re.compile(rf"(?<![\w.]){_NUMBER_FIRST}{_TERM}{_LABEL}(?:{_FURTHER_TERM}){{0,20}}(?!\w)", re.IGNORECASE)

# One term whose rules Reroll knows, such as "4d6kh3".
_PARTS = re.compile(
    r"""
    (?P<count>\d{0,3}) [dw] (?P<sides>\d{1,10}|f|%)
    (?P<again> !!? | x | r[or]1 )?                            # explode, or roll a 1 again
    (?: (?P<rule> k[hl]? | d[hl]? | p[hl] ) (?P<number>\d{0,3}) )?  # keep, or drop, the highest or lowest
    (?: s[ad]? | (?P<marks>c[sf]>\d+) )?                      # sort, or mark critical hits
    """,
    re.VERBOSE,
)
# "adv", "dis" or "(with disadvantage)", but not "no advantage". Its one group is the "dis".
_ADVANTAGE = re.compile(
    r"\(?\b(?:with )?(?<!\bno )(?<!\bwithout )(dis)?(?:adv(?:antage)?|(?<=dis))\b\)?", re.IGNORECASE
)

NO_ADVANTAGE, ADVANTAGE, DISADVANTAGE = 0, 1, -1  # each is the `Term.kept` of two d20


class Term(NamedTuple):
    """Equal dice that are added or, with a sign of -1, subtracted."""

    sides: int  # 0 for Fate dice
    number: int = 1
    kept: int = 0  # how many of the highest dice count or, if negative, of the lowest; 0 keeps all
    again: str = ""  # "!" explodes, "ro1" rolls a 1 again once, and "rr1" until it is no 1
    sign: int = 1
    is_percent: bool = False  # written d%, which for some bots is the die of tens alone

    def __str__(self) -> str:
        keeping = f"k{'h' if self.kept > 0 else 'l'}{abs(self.kept)}" if self.kept else ""
        sides = "%" if self.is_percent else self.sides or "F"
        return f"{'+' if self.sign > 0 else '-'}{self.number}d{sides}{self.again}{keeping}"


WITH_ADVANTAGE = (Term(20), Term(20, 2))  # beside "advantage", both d20 and 2d20 mean the higher of two


@dataclass(frozen=True)
class Dice:
    terms: tuple[Term, ...]
    modifier: int = 0

    def __str__(self) -> str:
        return "".join(map(str, self.terms)).lstrip("+") + (f"{self.modifier:+}" if self.modifier else "")

    @cached_property
    def bare(self) -> "Dice":
        """The same dice without their modifier."""
        return Dice(self.terms) if self.modifier else self

    def with_advantage(self, advantage: int) -> "Dice":
        """The same dice, with the higher or lower of two in place of a first d20. Other dice stay as they are."""
        if not advantage or self.terms[0] not in WITH_ADVANTAGE:
            return self
        return Dice((Term(20, 2, advantage), *self.terms[1:]), self.modifier)

    @property
    def is_one_die(self) -> bool:
        return self.terms == (Term(self.terms[0].sides, is_percent=self.terms[0].is_percent),)

    @cached_property
    def totals(self) -> range:
        if self.is_one_die and self.terms[0].sides:
            return range(1 + self.modifier, self.terms[0].sides + 1 + self.modifier)
        first, chances = _distribution(self.terms)
        return range(first + self.modifier, first + self.modifier + len(chances))

    @property
    def chances(self) -> Array:
        """The chance of each of `totals`."""
        return _distribution(self.terms)[1]


@lru_cache(maxsize=1024)
def die(sides: int, number: int = 1, kept: int = 0) -> Dice:
    return Dice((Term(sides, number, kept),))


@lru_cache(maxsize=4096)
def parse(text: str) -> Dice | None:
    """The dice that a notation such as "2d6+3" means.

    It is None for any other text, and for rules that games read in different ways, such as `r<2`.
    """
    without_advantage = _ADVANTAGE.sub("", text[:MAX_CHARACTERS]).lower().replace("\N{MINUS SIGN}", "-")
    compact = re.sub(r"\[[^\]]*\]|\s", "", without_advantage)  # without labels and spaces
    terms, modifier = [], 0
    for signs, part in re.findall(r"([-+]*)([^-+]*)", compact)[:-1]:  # the last match is the empty one at the end
        sign = (-1) ** signs.count("-")
        if re.fullmatch(r"[0-9]{1,9}", part):
            modifier += sign * int(part)
        elif term := _term(part, sign):
            terms.append(term)
        else:
            return None
    if not terms:
        return None
    dice = Dice(tuple(terms), modifier).with_advantage(advantage_in(text))
    if not dice.is_one_die and sum(map(_size, dice.terms)) > MAX_TOTALS:
        return None
    return dice


def parse_dice_or_sides(cell: str) -> Dice | None:
    """The dice in a cell of a column of dice, in which "20" stands for a d20."""
    if not cell.isdecimal():
        return parse(cell)
    return die(int(cell)) if len(cell) <= len(str(MAX_SIDES)) and 2 <= int(cell) <= MAX_SIDES else None


def advantage_in(text: str) -> int:
    """ADVANTAGE or DISADVANTAGE if the text has such a word, and otherwise NO_ADVANTAGE."""
    if not (found := _ADVANTAGE.search(text)):
        return NO_ADVANTAGE
    return DISADVANTAGE if found[1] else ADVANTAGE


def dice_in(label: str) -> Dice | None:
    """The dice that a heading or label such as "Roll (2d6)" names."""
    written = NOTATION.findall(label)
    dice = parse(written[0]) if len(written) == 1 else None
    return dice and dice.with_advantage(advantage_in(label))


def _term(text: str, sign: int) -> Term | None:
    if not (parts := _PARTS.fullmatch(text)):
        return None
    number, sides = int(parts["count"] or 1), int(parts["sides"].replace("f", "0").replace("%", "100"))
    if parts["sides"] != "f" and not 2 <= sides <= MAX_SIDES:
        return None
    again, kept = parts["again"] or "", 0
    if rule := parts["rule"]:
        named = int(parts["number"] or 1)
        size = named if rule[0] == "k" else number - named
        if not 0 < size <= number or again in ("!", "x") or number**2 * (sides or FATE_SIDES) > MAX_KEEPING_WORK:
            return None
        keeps_highest = rule in ("k", "kh", "d", "dl", "pl")
        if size < number:
            kept = size if keeps_highest else -size
    if not 1 <= number <= MAX_DICE or (again and not sides):
        return None
    if parts["marks"] and (abs(kept) or number) > 1:
        return None  # Roll20 marks critical hits so, and Foundry counts successes
    return Term(sides, number, kept, "!" if again in ("!!", "x") else again, sign, parts["sides"] == "%")


def _rounds(sides: int) -> int:
    """How many times an exploding die must be followed until the chance of going on is negligible."""
    return math.ceil(math.log(NEGLIGIBLE) / -math.log(sides))


def _size(term: Term) -> int:
    """An upper bound on the number of different totals of a term."""
    return term.number * (term.sides or FATE_SIDES) * (_rounds(term.sides) if term.again == "!" else 1)


@lru_cache(maxsize=1024)
def _distribution(terms: tuple[Term, ...]) -> tuple[int, Array]:
    """The lowest total, and the chance of each total from there on."""
    first, parts = 0, []
    for term in terms:
        lowest, faces = _one_die(term)
        if term.kept:
            part = _highest(faces, term.number, term.kept) if term.kept > 0 else _lowest(faces, term.number, -term.kept)
        else:
            part = reduce(np.convolve, [faces] * term.number)
        lowest *= abs(term.kept) or term.number
        # A subtracted term runs backward, from minus its highest total.
        first += lowest if term.sign > 0 else 1 - lowest - len(part)
        parts.append(part[:: term.sign])
    return first, reduce(np.convolve, parts)


def _one_die(term: Term) -> tuple[int, Array]:
    """The lowest result of one of the term's dice, and the chance of each result from there on."""
    sides = term.sides or FATE_SIDES
    faces = np.full(sides, 1 / sides)
    if term.again == "!":
        faces[-1] = 0
        return 1, np.concatenate([faces / sides**turn for turn in range(_rounds(sides))])[:-1]
    if term.again == "rr1":
        return 2, np.full(sides - 1, 1 / (sides - 1))
    if term.again == "ro1":
        return 1, np.r_[0, faces[1:]] + faces / sides
    return 1 if term.sides else -1, faces


def _highest(faces: Array, number: int, kept: int) -> Array:
    """The distribution of the sum of the `kept` highest among `number` dice, whose faces are counted from 0.

    This is dynamic programming down the faces, deciding how many dice show each. `sums[placed]` has the weight of each
    sum so far while only `placed` dice have a face. Once all kept dice have one, the rest may show any lower face, and
    the weight goes to `totals`.
    """
    size = kept * (len(faces) - 1) + 1
    sums = np.zeros((kept, size))
    totals = np.zeros(size)
    sums[0, 0] = 1
    for face in reversed(range(len(faces))):
        following, chance, lower = np.zeros_like(sums), float(faces[face]), float(faces[:face].sum())
        for placed in range(kept):
            left, wanted = number - placed, kept - placed
            ways = [math.comb(left, count) * chance**count for count in range(left + 1)]
            for count in range(wanted):
                following[placed + count, face * count :] += ways[count] * sums[placed, : size - face * count]
            enough = sum(ways[count] * lower ** (left - count) for count in range(wanted, left + 1))
            totals[face * wanted :] += enough * sums[placed, : size - face * wanted]
        sums = following
    return totals


def _lowest(faces: Array, number: int, kept: int) -> Array:
    return _highest(faces[::-1], number, kept)[::-1]
