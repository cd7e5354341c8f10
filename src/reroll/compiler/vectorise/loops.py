"""Vectorising loops. Every lane that comes to a loop runs its first round.

A loop is *unrolled*, by going through its body once for each round, while that stays within the strategy's budget.
Otherwise the work is undone and the loop is *rolled*: it becomes a LOOP node with phis, which runs until no lane is
left in it. A loop is *uneven* if its test differs between lanes.

`repeat` chooses among the three methods of `_Repetition`. The third, *peeling*, takes only the first rounds and leaves
the rest undecided, which is all that an early test needs. The choice affects speed and how many lanes are undecided,
but never an answer. `_Rolling` makes a rolled loop, with the phis of `carry`.
"""

from __future__ import annotations

from contextlib import suppress
from itertools import count
from typing import TYPE_CHECKING

from reroll.compiler.errors import DeadEnd, Unsupported
from reroll.compiler.ir.blocks import Cycle
from reroll.compiler.ir.node import Array, Loop, Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.simplify import split_offset
from reroll.compiler.vectorise import retries
from reroll.compiler.vectorise.carry import Carrier
from reroll.compiler.vectorise.memory import STALE, Heap, Pointer, Value, mapped, merged

if TYPE_CHECKING:
    from reroll.compiler.vectorise.walker import Frame, Snapshot, Walker

RUNAWAY = 2**22  # lanes that go round a `while` more often than this are undecided
PEELED = 2  # rounds that are taken of a loop which lanes cannot do, for the sake of early stages
MAX_FORCED_ROUNDS = 1000  # of a loop that is unrolled because it cannot be rolled
MAX_EXITS = 12  # of an unrolled `while`; lanes that leave one by one might never all be gone
_MAX_ATTEMPTS = 60  # to find the ranges of a rolled loop's values

Values = tuple[Value, ...]


class _TooLong(Exception):
    """Unrolling has gone past its budget."""


def repeat(walker: Walker, frame: Frame, cycle: Cycle, values: Values) -> None:
    """Go through a loop whose head is given these values. The lanes that leave it become arrivals."""
    most = frame.most_rounds[cycle.site] if cycle.is_counted else None
    loop = _Repetition(walker, frame, cycle, most)
    site = (frame.calls, cycle, most)
    if frame.is_uneven.pop(cycle.site, False) or site in walker.job.rolled:
        loop.roll(values)
    elif walker.strategy.stops_after and not (walker.is_peeling or walker.lanes.loop or walker.g.drawing):
        loop.peel(values, walker.strategy.stops_after)
    else:
        before = walker.checkpoint()
        try:
            loop.unroll(values, None if cycle.is_unrolled and most else walker.strategy.unroll_budget)
        except _TooLong:
            walker.roll_back(before)
            walker.job.rolled.add(site)
            loop.roll(values)
    frame.most_rounds.pop(cycle.site, None)
    frame.is_uneven.pop(cycle.site, None)


class _Repetition:
    """One run of a loop, which is either unrolled or rolled."""

    def __init__(self, walker: Walker, frame: Frame, cycle: Cycle, most: int | None) -> None:
        """`most` is the number of rounds that the loop is expected not to pass, if it is counted."""
        self.walker, self.frame, self.cycle, self.most = walker, frame, cycle, most

    def one_round(self, values: Values) -> Values | None:
        """Go through the body once. Return the values for the next round, or None if no lane goes round again.

        The path is then that of the lanes which go round again. Those that have left are among the walker's arrivals.
        """
        since = len(self.walker.arrivals)
        path = self.walker.lanes.path
        self.walker.walk(self.frame, self.cycle.head, values)
        return self.walker.meet(self.cycle.head, since, path)

    def unroll(self, values: Values, budget: int | None) -> None:
        """Go through all the rounds. Raise `_TooLong` once they seem likely to ask for more nodes than the budget."""
        walker, most = self.walker, self.most
        start = walker.g.requests
        waiting = len(walker.arrivals)
        path = walker.lanes.path
        if budget is not None and (most or 0) > budget:
            raise _TooLong
        for done in count(1):
            if (following := self.one_round(values)) is None:
                return
            values = following
            # Some lanes have left after one round, as from a `while True:` that returns unless its draw is rejected.
            if most is None and done == 1 and len(walker.lanes.path) > len(path):
                lanes, goes_again = walker.lanes, walker.lanes.path[-1]
                if retries.is_left_to_solver(walker, goes_again):
                    lanes.undecided = walker.g.op(Op.OR, lanes.undecided, walker.g.all(*lanes.path))
                    return
                if retries.note_if_rare(walker, goes_again):
                    self.roll(values)  # with the first round apart, an early stage can do without the loop
                    return
            # A `while` whose test differs between lanes, or that lanes keep leaving, has no last round to unroll to.
            is_uneven = self.frame.is_uneven.get(self.cycle.site, False)
            may_never_end = most is None and (is_uneven or len(walker.arrivals) > waiting + MAX_EXITS)
            used = walker.g.requests - start
            # The first round alone is no guide to the rest, since its values are often still constants.
            projected = used * most // done if most and done > 1 else used
            prefers_rolling = may_never_end or (is_uneven and walker.strategy.rolls_uneven_loops)
            if budget is not None and (prefers_rolling or max(projected, done) > budget):
                raise _TooLong

    def peel(self, values: Values, stops_after: int) -> None:
        """Go through rounds until the graph has had so many requests. The lanes that would go on are then undecided."""
        walker, lanes = self.walker, self.walker.lanes
        path = lanes.path
        walker.is_peeling = True
        following = self.one_round(values)
        may_retry = self.most is None and len(lanes.path) > len(path)
        if following is not None and may_retry and retries.note_if_rare(walker, lanes.path[-1]):
            self.roll(following)  # it only retries a draw, and what comes after it is of more use
            following = None
        while following is not None and walker.g.requests < stops_after:
            following = self.one_round(following)
        walker.is_peeling = False
        if following is not None:
            with suppress(DeadEnd):
                lanes.give_up()

    def roll(self, values: Values) -> None:
        """Make a LOOP node. If that meets a refusal, unroll the loop instead.

        A loop that is too long for that gets `PEELED` rounds, and the lanes that are still in it are left undecided.
        """
        walker = self.walker
        before = self.walker.checkpoint()
        try:
            _Rolling(self).run(values)
        except Unsupported as refusal:
            walker.refusals.append(refusal)
        if len(walker.refusals) == len(before.refusals):
            return
        reason = walker.refusals[len(before.refusals)]
        walker.roll_back(before)
        can_finish = self.most is not None and self.most <= MAX_FORCED_ROUNDS
        for _ in range(MAX_FORCED_ROUNDS if can_finish else PEELED):
            if (following := self.one_round(values)) is None:
                return
            values = following
        walker.refuse(reason)


class _Rolling:
    """Goes through a loop's body again and again, until the values that it carries have stable ranges."""

    def __init__(self, repetition: _Repetition) -> None:
        self.repetition, self.walker, self.g = repetition, repetition.walker, repetition.walker.g
        self.rounds = RUNAWAY if repetition.most is None else min(repetition.most, 2**62)
        self.loop = Loop(self.walker.lanes.loop)
        self.carrier = Carrier(self.g, self.loop, self.rounds)
        self.older = self.walker.memory.objects[:]  # the objects that were made before the loop
        self.runs_in_full = False  # whether every lane runs exactly `rounds` rounds

    @property
    def is_bounded(self) -> bool:
        """Whether the loop is sure to end within `rounds`. One over a list that grows meanwhile is not."""
        return self.repetition.frame.most_rounds.get(self.repetition.cycle.site) == self.rounds

    def run(self, values: Values) -> None:
        """Make the loop's node. The lanes that leave the loop become arrivals."""
        walker = self.walker
        entry = self.walker.checkpoint()
        walker.lanes.loop = self.loop
        try:
            controls = self._to_fixed_point(entry, values)
        except OverflowError:
            raise Unsupported("a loop that carries a huge number", "keep it within 64 bits") from None
        finally:
            walker.lanes.loop = self.loop.parent
        if controls and walker.arrivals:
            self._leave(entry, controls)
        elif controls:  # no lane ever leaves it
            walker.roll_back(entry)
            walker.lanes.undecided = self.g.op(Op.OR, entry.undecided, self.g.all(*entry.path))

    def _to_fixed_point(self, entry: Snapshot, values: Values) -> tuple[Node, ...] | None:
        """Go through the body until no phi changes. Return the arguments of the loop's node, or None after a refusal.

        `head` is the walker's state at the top of a round, and `values` has the variables there. Each pass starts from
        those, and joins into them what the body leaves: the variables, the heap's cells, the arrays' versions and the
        undecided lanes. The head's path is the one condition `active`, so the rest of a path within the body says what
        has been tested in this round. The loop is first taken to be in lockstep. Once lanes are seen to leave it at
        different times, `active` becomes a phi too.
        """
        walker, g, carrier = self.walker, self.g, self.carrier
        counter = carrier.phi(g.const(0), 0, max(self.rounds - 1, 1), uniform=True)
        counted = (counter,) if self.repetition.cycle.has_index else ()
        entered = g.all(*entry.path)
        head = entry._replace(path=(entered,), undecided=g.false, arrivals=[])
        values = values[len(counted) :]
        for _ in range(_MAX_ATTEMPTS):
            walker.roll_back(head)
            carrier.begin_round()
            (active,) = head.path
            extents = [each.extent for each in self.older]
            tails = self.repetition.one_round((*counted, *values))
            if len(walker.refusals) > len(entry.refusals):
                return None
            again = g.false if tails is None else g.all(*walker.lanes.path[1:])
            if tails is not None:
                values = tuple(map(self._carried, values, tails[len(counted) :]))
                head = head._replace(heap=self._carried_heap(head.heap))
            for guard in carrier.guards:
                walker.lanes.undecided = g.op(Op.OR, walker.lanes.undecided, g.all(active, again, g.op(Op.NOT, guard)))
            undecided = carrier.join(head.undecided, walker.lanes.undecided)
            head = head._replace(versions=self._carried_versions(head.versions), undecided=undecided)
            if self.loop.lockstep and not again.uniform:
                self.loop.lockstep = False
                head = head._replace(path=(carrier.phi(entered, False, True, uniform=False),))
            # An object that has grown in this pass has cells that the pass did not cover, so it too needs another.
            elif not carrier.changed and extents == [each.extent for each in self.older]:
                return entered, *self._close(counter, active, again)
        raise Unsupported("a loop whose variables keep changing", "keep each to one type and a bounded size")

    def _close(self, counter: Node, active: Node, again: Node) -> tuple[Node, Node, Node]:
        """Give each phi its next value, and return the arguments `again`, `active` and `has_rounds` of `Op.LOOP`."""
        g, following = self.g, self.carrier.following
        following[counter] = g.op(Op.ADD, counter, 1)
        has_rounds = g.op(Op.LT, following[counter], self.rounds)
        self.runs_in_full = again is has_rounds  # equal nodes are shared, so the loop's own test is this very one
        if self.is_bounded:
            has_rounds = g.true
        elif not self.loop.lockstep:
            again = g.all(again, g.op(Op.NOT, self.walker.lanes.undecided))  # an undecided lane might never leave
        if not self.loop.lockstep:
            following[active] = g.all(active, again)
        for phi, value in following.items():
            phi.args = (phi.args[0], value)
        return again, active, has_rounds

    def _carried(self, head: Value | None, tail: Value) -> Value:
        """The value at the top of the loop, given the one assumed so far and the one that the body left."""
        if isinstance(tail, Node):
            assert not isinstance(head, Pointer)
            return self.carrier.join(head, tail)
        assert not isinstance(head, Node)
        head = head or self.walker.memory.null
        # An object that the body makes stands for that of every round, so a pointer to it cannot outlast its round.
        if any(target is STALE or target.number >= len(self.older) for target in head.targets + tail.targets):
            carried: Value = self.walker.memory.pointer_to(STALE)
        elif head.targets:
            carried = merged(head, tail if tail.targets else head, self.carrier.join)
        else:
            carried = mapped(tail, lambda node: self.carrier.join(None, node)) if tail.targets else head
        assert isinstance(carried, Pointer)
        self.carrier.changed |= carried.targets != head.targets
        return carried

    def _carried_heap(self, heads: Heap) -> Heap:
        carried = dict(heads)
        tails = self.walker.memory.heap
        for target, head in heads.items():
            if (tail := tails[target]) is not head:
                carried[target] = {cell: self._carried(head.get(cell), value) for cell, value in tail.items()}
        return carried

    def _carried_versions(self, heads: dict[Array, Node]) -> dict[Array, Node]:
        memory = self.walker.memory
        carried = {}
        for array, tail in memory.versions.items():
            if array not in memory.owners or memory.owners[array].number < len(self.older):
                carried[array] = self.carrier.join(heads.get(array) or memory.first_version(array, tail), tail)
        return carried

    def _final_count(self, node: Node) -> Node | None:
        """Return a counter's last value as a formula, if the loop always runs all its rounds. Otherwise return None."""
        phi, offset = split_offset(node) if node.kind == "int" else (node, 0)
        if not self.runs_in_full or phi.op != Op.PHI or phi.kind != "int" or phi.carried_array is not None:
            return None
        base, step = split_offset(phi.args[1])
        return self.g.op(Op.ADD, phi.args[0], step * (self.rounds - 1) + offset) if base is phi else None

    def _leave(self, entry: Snapshot, controls: tuple[Node, ...]) -> None:
        """Go on outside the loop, with each value as it was in the lane's last round."""
        walker, g, lanes = self.walker, self.g, self.walker.lanes
        # The exits are joined first, because the loop's node must come after all that its body needs.
        targets = dict.fromkeys(arrival.target for arrival in walker.arrivals)
        exits = [walker.joined([each for each in walker.arrivals if each.target is target]) for target in targets]
        are_taken = [g.all(*each.path[1:]) for each in exits]
        loop = g.new(Op.LOOP, controls, self.loop, "bool", False, True)
        loop.loop = self.loop.parent  # `new` has put it inside the loop, with its arguments
        loop.epoch = max(walker.draws, loop.epoch)
        results: dict[Node, Node] = {}

        def result(node: Node) -> Node:
            if node.loop is self.loop and node not in results:
                results[node] = self._final_count(node) or self._result(node, loop)
            return results.get(node, node)

        walker.memory.versions = entry.versions | {
            array: result(version) for array, version in walker.memory.versions.items()
        }
        lanes.undecided = g.op(Op.OR, entry.undecided, g.all(*entry.path, result(lanes.undecided)))
        if not (self.is_bounded or self.runs_in_full):  # a lane may have run out of rounds
            lanes.undecided = g.op(Op.OR, lanes.undecided, g.all(*entry.path, loop))
        walker.arrivals = list(entry.arrivals)
        # Each way out becomes an arrival outside the loop, whose values and changed cells are the loop's results.
        for way_out, is_taken in zip(exits, are_taken, strict=True):
            heap = way_out.heap
            changed = {each: cells for each, cells in heap.items() if cells is not entry.heap.get(each)}
            after = {
                each: {at: mapped(value, result) for at, value in cells.items()} for each, cells in changed.items()
            }
            path = entry.path + ((result(is_taken),) if len(exits) > 1 else ())
            left = tuple(mapped(value, result) for value in way_out.values)
            walker.arrivals.append(way_out._replace(path=path, heap=heap | after, values=left))

    def _result(self, node: Node, loop: Node) -> Node:
        """Return a node for the value that this one had in the lane's last round."""
        array = node.detail if node.op in (Op.STORE, Op.PHI, Op.RESULT) else None
        result = self.g.new(Op.RESULT, (node, loop), array, node.kind, node.lo, node.hi)
        result.loop, result.uniform = self.loop.parent, node.uniform and self.loop.lockstep
        return result
