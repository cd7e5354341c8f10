"""The values that a rolled loop carries from one round to the next, and their ranges.

Each such value is a phi. Its *head* is the value assumed at the top of the loop, and its *tail* is what the body makes
of that. If the tail does not fit the head's range, the phi is replaced by a wider one. A running total gets the range
that its rounds can reach. Anything else climbs through `WIDENINGS`, and a guard holds it at the last.

For `total += roll` from 0, in at most 30 rounds with a roll from 1 to 6, the passes through the body go like this:

    head        tail        what `join` does
    0           1..6        makes a phi of 0..6
    0..6        1..12       sees a running total, and makes a phi of 0..180
    0..180      1..186      keeps the phi, since the rounds cannot take the total past 180

For `x = 3 * x + roll`, the phi instead grows through `WIDENINGS` to 64 bits, and a lane that passes that is undecided.
"""

from reroll.compiler.ir import ops
from reroll.compiler.ir.graph import Graph
from reroll.compiler.ir.node import Loop, Node, reachable
from reroll.compiler.ir.opcodes import Op

# Ranges to try for an int that keeps growing. The signed ones leave room to compute the next value.
SMALL, LARGE = (-(2**30), 2**30), (-(2**62), 2**62)
WIDENINGS = (SMALL, (-(2**31), 2**31 - 1), (0, 2**32 - 1), LARGE, (-(2**63), 2**63 - 1), (0, 2**64 - 1))
_WIDEST = WIDENINGS[3:]  # those of 64 bits
_MAX_CREEP = 2**16  # a value that passes SMALL by less in a round is a counter, and is guarded there and not widened
_MAX_TOTAL_GROWTHS = 4  # after this many, a phi is no longer tried as a running total
_MAX_BITS = 256  # a wider value is not carried


class Carrier:
    """Makes a loop's phis.

    For each pass through the body, call `begin_round`, and afterwards `join` for every carried value. If `changed` is
    then set, make another pass with the heads that `join` returned. Otherwise the caller must give each phi its value
    in `following`, and leave undecided the lanes that fail any of `guards`.
    """

    def __init__(self, g: Graph, loop: Loop, most_rounds: int) -> None:
        self.g, self.loop, self.most_rounds = g, loop, most_rounds
        self.changed = False  # whether this pass through the body has replaced a phi
        self.following: dict[Node, Node] = {}  # each phi's value in the next round
        self.guards: list[Node] = []  # where these fail, a value has outgrown its phi
        self._growths: dict[Node, int] = {}  # how often each phi has been widened; a head that is missing is no phi yet

    def begin_round(self) -> None:
        self.changed = False
        self.following = {}
        self.guards = []

    def phi(self, first: Node, lo: float, hi: float, uniform: bool, detail: object = None) -> Node:
        phi = self.g.new(Op.PHI, (first,), detail, first.kind, lo, hi, uniform=uniform, loop=self.loop)
        phi.args = (first, phi)  # until the body shows what follows
        return phi

    def join(self, head: Node | None, tail: Node) -> Node:
        """Return the head for the next pass: the same one if the tail fits it, and otherwise a wider phi.

        `head` is None for a cell that has no value before the loop.
        """
        if head is None:
            self.changed = True
            return self._grown(self.g.const(tail.lo), tail, 0)
        if head not in self._growths:
            if tail is head:
                return head
            self.changed = True
            return self._grown(head, tail, 0)
        loses_uniformity = head.uniform and not tail.uniform
        fitted = None if loses_uniformity else self._fit(head, tail)
        if fitted is None:
            self.changed = True
            return self._grown(head, tail, self._growths[head] + 1)
        self.following[head] = fitted
        return head

    def _fit(self, head: Node, tail: Node) -> Node | None:
        """Return what to feed back into the phi, or None if its range must grow. This may add a guard.

        A tail that is outside the head's range still fits in two cases. A running total cannot really leave the range
        in the rounds that there are. A counter that creeps past `SMALL`, or a value with no wider range left, gets a
        guard.
        """
        if head.lo <= tail.lo and tail.hi <= head.hi:
            return tail
        if head.kind != "int" or head.carried_array is not None:  # an array's stores are guarded one by one
            return None
        total = self._range_as_total(head, tail)
        if total and head.lo <= total[0] and total[1] <= head.hi:
            self.loop.totals[head] = total[0] - head.args[0].lo, total[1] - head.args[0].hi
            # An inner loop gives arbitrary results in lanes that skip it, and ranges must hold even there.
            return self.g.clamp(tail, head.lo, head.hi) if _has_result(tail, head) else tail
        creeps = (head.lo, head.hi) == SMALL and max(-tail.lo, tail.hi) < SMALL[1] + _MAX_CREEP
        is_widest = (head.lo, head.hi) == self._last_resort(head.args[0], tail) or (head.lo, head.hi) in _WIDEST
        is_widest = is_widest and self._wider(head, tail) is None
        if not (creeps or is_widest):
            return None
        self.guards.append(self.g.within(tail, head.lo, head.hi))
        return self.g.clamp(tail, head.lo, head.hi)

    def _grown(self, head: Node, tail: Node, growths: int) -> Node:
        """Return a new phi that holds both the head and the tail, widened according to how often it has grown.

        `growths` is 0 for a value that is no phi yet. The first two ranges are just the hull of head and tail, since
        many values stop growing there. A running total gets its whole range as soon as it is seen to be one.
        """
        first = head.args[0] if growths else head  # the value before the loop
        lo, hi = min(head.lo, tail.lo), max(head.hi, tail.hi)
        if (lo, hi) != (head.lo, head.hi) and growths:
            total = self._range_as_total(head, tail) if head.kind == "int" and growths < _MAX_TOTAL_GROWTHS else None
            if total and ops.bits_for(*total) < 64:
                lo, hi = min(total[0], head.lo), max(total[1], head.hi)
            elif head.kind == "float":
                lo, hi = ops.ANY_FLOAT if growths > 1 else (lo, hi)
            elif growths > 1 and head.kind == "int":
                lo, hi = self._wider(head, tail) or self._last_resort(first, tail)
        if head.kind == "int" and ops.bits_for(lo, hi) > _MAX_BITS:
            lo, hi = self._last_resort(first, tail)
        array = tail.detail if tail.op in (Op.STORE, Op.PHI, Op.RESULT) else None
        phi = self.phi(first, lo, hi, head.uniform and tail.uniform, array)
        self._growths[phi] = growths
        return phi

    def _wider(self, head: Node, tail: Node) -> tuple[int, int] | None:
        """Return the first of `WIDENINGS` that holds both."""
        lo, hi = min(head.lo, tail.lo), max(head.hi, tail.hi)
        return next((wide for wide in WIDENINGS if wide[0] <= lo and hi <= wide[1]), None)

    def _last_resort(self, first: Node, tail: Node) -> tuple[int, int]:
        """Return the range at which a guard is to hold a value that nothing else bounds.

        Raise OverflowError if the first value alone is too wide to carry.
        """
        if tail.op in (Op.STORE, Op.PHI, Op.RESULT) and tail.detail is not None:  # an array, whose stores are guarded
            return -(2**63), 2**64 - 1
        for lo, hi in _WIDEST:
            if lo <= first.lo and first.hi <= hi:
                return lo, hi
        if ops.bits_for(first.lo, first.hi) > _MAX_BITS:
            raise OverflowError
        return min(first.lo, LARGE[0]), max(first.hi, LARGE[1])

    def _range_as_total(self, head: Node, tail: Node) -> tuple[int, int] | None:
        """The range of a running total: its start, plus what each round can add, for every round."""
        step = _difference(tail, head, {})
        if step is None:
            return None
        first, rounds = head.args[0], self.most_rounds
        return first.lo + min(step[0], 0) * rounds, first.hi + max(step[1], 0) * rounds


def _has_result(node: Node, base: Node) -> bool:
    """Return whether the node depends on the result of a loop that came after `base`."""
    return any(each.op == Op.RESULT and each.id > base.id for each in reachable([node]))


def _difference(node: Node, base: Node, known: dict[Node, tuple[int, int] | None]) -> tuple[int, int] | None:
    """Return the range of `node - base`, if the node is `base` with things added to it. `known` is a memo."""
    if node is base:
        return 0, 0
    if node.op == Op.RESULT:
        return _difference(node.args[0], base, known)
    if node.op == Op.PHI and node.loop and node in node.loop.totals and node.id > base.id:
        before = _difference(node.args[0], base, known)
        lo, hi = node.loop.totals[node]
        return before and (before[0] + lo, before[1] + hi)
    if node.id < base.id or node.op not in (Op.ADD, Op.SUB, Op.SELECT):
        return None
    if node not in known:
        known[node] = None
        if node.op == Op.SELECT:
            yes, no = (_difference(arm, base, known) for arm in node.args[1:])
            known[node] = yes and no and (min(yes[0], no[0]), max(yes[1], no[1]))
        else:
            orders = [node.args, node.args[::-1]] if node.op == Op.ADD else [node.args]
            for inner, other in orders:
                if step := _difference(inner, base, known):
                    lo, hi = (other.lo, other.hi) if node.op == Op.ADD else (-other.hi, -other.lo)
                    known[node] = step[0] + lo, step[1] + hi
    return known[node]
