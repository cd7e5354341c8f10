"""What a condition implies about the states of congruential generators: intervals, remainders, and choices among them.

For Java, `nextFloat() < 0.1` implies that one state lies in the lowest tenth of its range, and `nextInt(5) == 2` that
the state's top 31 bits leave the remainder 2. An `or` becomes a choice, which `cases` splits into one lattice problem
for each alternative. A *share* is the part of all seeds that pass. Whatever is not understood is left out, which only
weakens the result.

`Implications` goes down from a condition to the states, and each level weakens it into a test of the next:

    _of          a test is true or false        not, and, or, selects, tables
    _within      a number lies in lo..hi        minima, sums, counts of flags, floats
    _modular     so do its low bits             shifts, offsets, masks; it ends in an `Interval`
    _remainder   it leaves some remainder       it ends in a `Remainder`

To understand a further operation, add a branch at the level of its result, and combine what its arguments imply with
`all_of` and `any_of`. `roots` explains a state's `Multiple`.
"""

import math
from collections.abc import Iterable
from functools import cache
from itertools import combinations, groupby
from typing import NamedTuple

from reroll.compiler.analysis.known_bits import conjuncts
from reroll.compiler.analysis.narrowing import narrowed
from reroll.compiler.ir import ops
from reroll.compiler.ir.graph import Graph
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.simplify import constant_of, is_power_of_two, split_words
from reroll.solve.low_bits import trailing_zeros
from reroll.solve.roots import Multiple, Multiples

MAX_ALTERNATIVES = 500  # in one choice; each may become a lattice of its own, which takes milliseconds to reduce
MAX_REMAINDERS = 4  # a test that allows more remainders makes too many cases
MAX_TABLE_RUNS = 16  # runs of allowed entries in a table, each of which is an alternative
MAX_SELECTS = 3  # nested selects that are looked through, each of which doubles the cases
MAX_MODULUS = 2**31  # the remainders by a larger one need slow arithmetic
USEFUL_SHARE = 0.76  # just over three in four; a constraint that more seeds pass is not worth a dimension
MIN_FLAGS = 3  # a sum of this many flags is read as a count; the rule for any sum does for fewer
FLOAT_SLACK = 1e-12  # times the sizes of a sum's terms, which is thousands of times its rounding error
SAMPLED_ALTERNATIVES = 20  # this many alternatives of a choice are enough to show which roots it is about


class Interval(NamedTuple):
    """(state - start) mod 2**state.bits < width."""

    state: Multiple
    start: int
    width: int

    @property
    def share(self) -> float:
        return self.width / (1 << self.state.bits)


class Remainder(NamedTuple):
    """(state mod 2**state.bits >> shift) mod modulus == value, for an odd modulus."""

    state: Multiple
    shift: int
    modulus: int
    value: int

    @property
    def share(self) -> float:
        return 1 / self.modulus


Constraint = Interval | Remainder


class Implied(NamedTuple):
    """All the constraints hold, and one alternative of each choice does."""

    constraints: tuple[Constraint, ...] = ()
    choices: tuple[tuple["Implied", ...], ...] = ()
    share: float = 1.0  # of all seeds, if the parts are independent


# These two are told by identity, so return these very objects and never equal ones.
NOTHING = Implied()  # every seed passes
IMPOSSIBLE = Implied((), ((),), 0.0)  # a choice with no alternative, so no seed passes


def all_of(parts: Iterable[Implied]) -> Implied:
    """What is implied if all the parts hold."""
    parts = [part for part in parts if part is not NOTHING]
    if any(part is IMPOSSIBLE for part in parts):
        return IMPOSSIBLE
    if len(parts) < 2:
        return parts[0] if parts else NOTHING
    constraints = tuple(dict.fromkeys(each for part in parts for each in part.constraints))
    # Repeated choices are found by identity, since hashing one would walk all of its alternatives.
    choices = tuple({id(each): each for part in parts for each in part.choices}.values())
    shares = (*(each.share for each in constraints), *map(share_of_choice, choices))
    return Implied(constraints, choices, math.prod(shares))


def any_of(parts: Iterable[Implied]) -> Implied:
    """What is implied if one of the parts holds: the constraints that they all share, and a choice among the rest."""
    possible = [part for part in parts if part is not IMPOSSIBLE]
    if len(possible) < 2:
        return possible[0] if possible else IMPOSSIBLE
    shared = set(possible[0].constraints).intersection(*(part.constraints for part in possible))
    choice: list[Implied] = []
    for part in possible:
        own = all_of(_one(each) for each in part.constraints if each not in shared)
        if not own.constraints and len(part.choices) == 1:
            choice += part.choices[0]  # a choice within a choice is flattened
        else:
            own_share = own.share * math.prod(map(share_of_choice, part.choices))
            choice.append(Implied(own.constraints, part.choices, own_share))
    parts = [_one(each) for each in possible[0].constraints if each in shared]
    # A choice that is too long or too weak is left out as a whole. Leaving out only some alternatives would lose hits.
    if len(choice) <= MAX_ALTERNATIVES and (share := share_of_choice(choice)) < USEFUL_SHARE:
        parts.append(Implied((), (tuple(choice),), share))
    return all_of(parts)


def share_of_choice(choice: Iterable[Implied]) -> float:
    """The most that can pass a choice, which is exact if its alternatives exclude each other."""
    return sum(alternative.share for alternative in choice)


def _one(constraint: Constraint) -> Implied:
    """The constraint alone, or NOTHING if it is too weak to be of use."""
    return Implied((constraint,), (), constraint.share) if constraint.share < USEFUL_SHARE else NOTHING


class Implications:
    """Works out what the conditions of one graph imply. Call `of`, which remembers its results.

    A rule may pass too many seeds, and NOTHING is always safe. A rule that passes too few loses hits, unnoticed.
    """

    def __init__(self, graph: Graph, multiples: Multiples) -> None:
        self.graph, self.multiples = graph, multiples
        self.of = cache(self._of)

    def _of(self, condition: Node, value: bool = True) -> Implied:
        """What follows if the condition has this value."""
        op, args = condition.op, condition.args
        if condition.is_const:
            return NOTHING if condition.detail == value else IMPOSSIBLE
        if condition.loop:
            return NOTHING
        if op == Op.NOT:
            return self.of(args[0], not value)
        if op == Op.RETRY:  # it only marks its argument as the test for a rejected draw
            return self.of(args[0], value)
        if op in (Op.AND, Op.OR):
            parts = [self.of(part, value) for part in (conjuncts(condition) if op == Op.AND else args)]
            needs_all = value == (op == Op.AND)  # a true `and`, or a false `or`
            return all_of(parts) if needs_all else any_of(parts)
        if op == Op.SELECT:
            return self._either(args[0], self.of(args[1], value), self.of(args[2], value))
        if op == Op.TABLE:
            return self._table(args[0], [entry == value for entry in condition.detail])
        if op != Op.WITHIN or not ops.is_bounded(args[0]):
            return NOTHING
        number, (lo, hi) = args[0], condition.detail
        if value:
            return self._within(number, lo, hi)
        below, above = self.graph.op(Op.LT, number, lo), self.graph.op(Op.LT, hi, number)
        return any_of([self.of(below), self.of(above)])

    def _either(self, condition: Node, yes: Implied, no: Implied) -> Implied:
        """What follows from `yes if condition else no`."""
        if yes is NOTHING and no is NOTHING:
            return NOTHING
        return any_of([all_of([self.of(condition), yes]), all_of([self.of(condition, False), no])])

    def _table(self, index: Node, is_allowed: list[bool]) -> Implied:
        """What follows if the index is that of an allowed entry."""
        runs = [list(run) for allowed, run in groupby(range(index.lo, index.hi + 1), is_allowed.__getitem__) if allowed]
        if len(runs) > MAX_TABLE_RUNS:
            return NOTHING
        return any_of([self._between(index, run[0], run[-1]) for run in runs])

    def _between(self, number: Node, lo: float, hi: float) -> Implied:
        """What follows if lo <= number <= hi. The graph simplifies that test first."""
        return self.of(self.graph.within(number, lo, hi))

    def _within(self, number: Node, lo: int, hi: int) -> Implied:
        """What follows if lo <= number <= hi, by the operation that made the number."""
        op, args = number.op, number.args
        if number.loop:
            return NOTHING
        if op == Op.SELECT:
            return self._either(args[0], self._between(args[1], lo, hi), self._between(args[2], lo, hi))
        if op in (Op.MIN, Op.MAX) and ops.is_bounded(args[0]) and ops.is_bounded(args[1]):
            # A minimum is at least `lo` if both arguments are, and at most `hi` if either is. A maximum is the reverse.
            at_least = [self._between(arg, lo, max(arg.hi, lo)) for arg in args]
            at_most = [self._between(arg, min(arg.lo, hi), hi) for arg in args]
            both, either = (at_least, at_most) if op == Op.MIN else (at_most, at_least)
            return all_of([*both, any_of(either)])
        if number.kind == "float":
            return self._float_within(number, lo, hi)
        if (mask := constant_of(number, Op.AND)) and is_power_of_two(mask + 1):
            return self._modular(args[0], mask.bit_length(), lo, hi - lo + 1)
        if (modulus := constant_of(number, Op.MOD)) and modulus > 0 and hi - lo < MAX_REMAINDERS:
            return any_of([self._remainder(args[0], modulus, value) for value in range(lo, hi + 1)])
        if op == Op.ADD and (counted := self._count(number, lo, hi)):
            return counted
        if op in (Op.ADD, Op.SUB) or split_words(number):  # two words side by side are a sum too
            return self._sum_within(number, lo, hi, 0)
        return NOTHING

    def _sum_within(self, total: Node, lo: float, hi: float, slack: float) -> Implied:
        """What follows if a sum or a difference is in lo..hi. `slack` allows for rounding.

        Each term lies within what the other one leaves. If two d6s add up to 11 or 12, each is at least 5.
        """
        a, b = total.args
        lo, hi = lo - slack, hi + slack
        if total.op == Op.SUB:
            return all_of([self._between(a, lo + b.lo, hi + b.hi), self._between(b, a.lo - hi, a.hi - lo)])
        return all_of([self._between(a, lo - b.hi, hi - b.lo), self._between(b, lo - a.hi, hi - a.lo)])

    def _float_within(self, number: Node, lo: float, hi: float) -> Implied:
        if (test := narrowed(self.graph, number, lo, hi)) is not None:
            return self.of(test)
        if number.op in (Op.ADD, Op.SUB) and all(map(ops.is_bounded, number.args)):
            return self._sum_within(number, lo, hi, FLOAT_SLACK * sum(max(-arg.lo, arg.hi) for arg in number.args))
        return NOTHING

    def _count(self, total: Node, lo: int, hi: int) -> Implied | None:
        """What follows if a sum of flags is in lo..hi, or None if it has too few flags.

        If at least 11 of 12 flags are set, that is a choice among the 12 ways to pick 11. An upper limit is likewise a
        least number of flags that are not set.
        """
        flags, pending = [], [total]
        while pending:
            term = pending.pop()
            if term.op == Op.ADD:
                pending += term.args
            elif term.op == Op.FLAG:
                flags.append(term.args[0])
            else:
                lo, hi = lo - term.hi, hi - term.lo  # any other term may be anywhere in its range
        if len(flags) < MIN_FLAGS:
            return None
        return all_of([self._at_least(flags, lo, True), self._at_least(flags, len(flags) - hi, False)])

    def _at_least(self, conditions: list[Node], count: int, value: bool) -> Implied:
        """What follows if at least `count` of the conditions have this value: a choice of which ones do."""
        if count <= 0:
            return NOTHING
        parts = sorted((self.of(condition, value) for condition in conditions), key=lambda part: part.share)
        while count > 0 and (math.comb(len(parts), count) > MAX_ALTERNATIVES or parts[-1] is NOTHING):
            # Leave out the weakest. Whether it has the value or not, at least one fewer of the others do.
            parts, count = parts[:-1], count - 1
        return any_of(map(all_of, combinations(parts, count))) if count else NOTHING

    def _modular(self, number: Node, bits: int, start: int, width: int, selects: int = MAX_SELECTS) -> Implied:
        """What follows if (number - start) mod 2**bits < width. It looks through at most `selects` selects."""
        if (state := self.multiples.get(number)) and state.bits >= bits:
            return _one(Interval(state._replace(bits=bits), start % 2**bits, width))
        if shift := constant_of(number, Op.SHR):  # the bits that were shifted out may be anything
            return self._modular(number.args[0], bits + shift, start << shift, width << shift)
        if offset := constant_of(number, Op.ADD):
            return self._modular(number.args[0], bits, start - offset, width)
        if (mask := constant_of(number, Op.AND)) and mask > 0 and trailing_zeros(~mask) >= bits:
            # The mask keeps all of the low `bits` bits, so it changes nothing here.
            return self._modular(number.args[0], bits, start, width)
        if selects > 0 and (split := self._without_select(number)):
            condition, *arms = split
            return self._either(condition, *(self._modular(arm, bits, start, width, selects - 1) for arm in arms))
        return NOTHING

    def _without_select(self, number: Node) -> tuple[Node, Node, Node] | None:
        """Split a state that follows a draw which only some seeds make, or return None.

        It returns the select's condition, and the state in either case, and it adds those two to `multiples`.

        For example, `(a if test else b) * m + c` gives `test`, `a * m + c` and `b * m + c`.
        """
        steps = []
        while number.op in (Op.ADD, Op.MUL, Op.AND) and number.args[1].is_const:
            steps.append(number)
            number = number.args[0]
        if number.op != Op.SELECT or number.loop:
            return None
        condition, yes, no = number.args
        for step in reversed(steps):
            yes, no = (self.graph.op(step.op, arm, step.args[1]) for arm in (yes, no))
        self.multiples.update(Multiples([yes, no]))
        return condition, yes, no

    def _remainder(self, number: Node, modulus: int, value: int) -> Implied:
        """What follows if number mod modulus == value.

        The modulus's power of two fixes some low bits. Its odd part gives a `Remainder`, if the number is a run of a
        state's bits.

        For `(state >> 17) % 12 == 7`, the factor 4 fixes two bits as 3, and the odd part gives `(state >> 17) % 3 ==
        1`.
        """
        zeros = trailing_zeros(modulus)
        of_low_bits = self._modular(number, zeros, value, 1) if zeros else NOTHING
        odd = modulus >> zeros
        # The loop peels off shifts and masks. The given number is bits `shift` up to `bits` of the node it has reached.
        shift = 0
        bits = math.inf
        while True:
            if (state := self.multiples.get(number)) and bits <= state.bits:
                remainder = Remainder(state._replace(bits=int(bits)), shift, odd, value % odd)
                return all_of([of_low_bits, _one(remainder) if odd < MAX_MODULUS else NOTHING])
            if moved := constant_of(number, Op.SHR):
                shift, bits = shift + moved, bits + moved
            elif (mask := constant_of(number, Op.AND)) and is_power_of_two(mask + 1):
                bits = min(bits, mask.bit_length())
            else:
                return of_low_bits
            number = number.args[0]


def roots_of(implied: Implied) -> list[Node]:
    """The roots that the constraints are about, each once."""
    inner = (root for choice in implied.choices for each in choice[:SAMPLED_ALTERNATIVES] for root in roots_of(each))
    return list(dict.fromkeys([*(each.state.root for each in implied.constraints), *inner]))


def about(implied: Implied, root: Node) -> Implied:
    """Keep only what bears on one root, since a lattice can use no other."""
    constraints = (_one(each) for each in implied.constraints if each.state.root is root)
    return all_of([*constraints, *(any_of(about(each, root) for each in choice) for choice in implied.choices)])


def cases(implied: Implied, enough: float, most: int) -> list[tuple[Constraint, ...]]:
    """Return at most `most` sets of constraints, of which one holds.

    Choices are split until a set's share of the seeds is down to `enough`.
    """
    if implied is IMPOSSIBLE:
        return []
    affordable = [choice for choice in implied.choices if len(choice) <= most]
    if not affordable or math.prod(each.share for each in implied.constraints) <= enough:
        return [implied.constraints]
    # Split first the choice that rules out the most, with a penalty for the number of cases that it makes.
    best = min(affordable, key=lambda choice: share_of_choice(choice) * math.sqrt(len(choice)))
    rest = Implied(implied.constraints, tuple(choice for choice in implied.choices if choice is not best))
    return [case for each in best for case in cases(all_of([rest, each]), enough, most // len(best))]
