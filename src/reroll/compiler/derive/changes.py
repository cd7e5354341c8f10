"""How far a store can move the number that it overwrites, whichever object that is in.

`target.hp -= damage` only lowers a field, because the value that it stores is the old one less something that is not
negative. The old value is any load from the same address with no write in between, so the wording does not matter.

`needs` uses this for a store that may or may not be to a cell that it follows, and `headroom` to bound a count. A
*place* here is one address in memory, and an *access* is a load or a store.
"""

import math
from collections import defaultdict
from functools import cache, cached_property

from reroll.compiler.derive.agreement import always_agree
from reroll.compiler.derive.facts import Interval, trusted_range
from reroll.compiler.derive.flow import dominates, unnarrowed
from reroll.compiler.derive.inlining import Inlined
from reroll.compiler.derive.pointers import Pointers
from reroll.compiler.ir.blocks import LENGTH, Access
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op

_MAX_DEPTH = 8  # of the expressions that are looked into; the work can double with each level
_IN_ADDRESSES = frozenset({Op.ADD, Op.SUB, Op.MUL, Op.MOD, Op.AND, Op.ADDRESS})  # what an index is usually made of


class Changes:
    """Answers for one version of the program. `made_by(store)` is the cached form of `_made_by`."""

    def __init__(self, program: Inlined, pointers: Pointers) -> None:
        self._program, self._pointers = program, pointers
        self.made_by = cache(self._made_by)

    def _made_by(self, store: Node) -> Interval:
        """The range of the stored value less the one that it overwrites. For floats, only the signs are exact."""
        return self._difference(store.args[2], store, _MAX_DEPTH)

    def _difference(self, value: Node, store: Node, depth: int) -> Interval:
        """The range of `value` less the one that the store overwrites.

        Each estimate is a range that surely holds the difference, so the result is their intersection. Say that `hp` is
        from 0 to 100, and `hp - roll` is stored, with a roll from 1 to 6. The two ranges alone give -106..99. Seeing
        that the left operand is the old value gives -6..-1. To understand another operation, add an estimate for it.
        """
        if value.op == Op.LOAD and self._is_same_place(value, store, depth) and self._lasts_until(value, store):
            return Interval(0, 0)
        new = trusted_range(value)
        old = trusted_range(self._program.g.new(Op.PARAMETER, (), None, *store.detail.leaf))
        estimates = [Interval(new.lo - old.hi, new.hi - old.lo)]
        if depth and value.op in (Op.ADD, Op.SUB):
            estimates += self._differences_of_sum(value, store, depth - 1)
        elif depth and (options := self.options(value)):
            los, his = zip(*(self._difference(each, store, depth - 1) for each in options), strict=True)
            # A maximum is at least each of its options, and a minimum at most each. Other choices may be any option.
            lo = max(los) if value.op == Op.MAX else min(los)
            hi = min(his) if value.op == Op.MIN else max(his)
            estimates.append(Interval(lo, hi))
        return Interval(max(each.lo for each in estimates), min(each.hi for each in estimates))

    def _differences_of_sum(self, total: Node, store: Node, depth: int) -> list[Interval]:
        """One estimate for each operand that may be the old value, with the other operand as the step."""
        estimates = []
        for old, step in (total.args, total.args[::-1]) if total.op == Op.ADD else (total.args,):
            # A step that may be infinite or NaN can make the sum NaN, which has moved in neither direction.
            if total.kind == "float" and not math.isfinite(step.lo):
                continue
            lo, hi = self._difference(old, store, depth)
            least, most = trusted_range(step)
            if total.kind == "float":  # rounding may swallow a step
                least, most = min(least, 0), max(most, 0)
            estimates.append(Interval(lo + least, hi + most) if total.op == Op.ADD else Interval(lo - most, hi - least))
        return estimates

    def options(self, value: Node) -> list[Node]:
        """The nodes of which the value is always one, or none if it is not a choice."""
        if self._program.is_join(value):
            return list(self._program.sources(value).values())
        if value.op == Op.NARROW or (value.op in (Op.MIN, Op.MAX) and value.kind == "int"):
            return list(value.args)
        return list(value.args[1:]) if value.op == Op.SELECT else []

    def known_values(self) -> dict[Node, int]:
        """The constant results of the tests by which models see that a container has not changed.

        Such a test compares two loads from one place, or loads a length that was set to a constant. Where nothing can
        change the container, it always goes the same way. So does `is`, for the objects of two allocations.
        """
        known: dict[Node, int] = {}
        for nodes in self._program.code.values():
            for node in nodes:
                if node.op == Op.EQ and node.args[0].kind == "int":
                    if self._are_equal(node.args[0], node.args[1], _MAX_DEPTH):
                        known[node] = True
                    elif self._are_different_objects(*node.args):
                        known[node] = False
                elif node.op == Op.STORE and node.detail.slot == LENGTH and unnarrowed(node.args[2]).is_const:
                    loads = (load for load in self._length_loads[node.args[0]] if self._lasts_until(node, load))
                    known |= dict.fromkeys(loads, unnarrowed(node.args[2]).detail)
        return known

    def _are_different_objects(self, first: Node, second: Node) -> bool:
        if not first.op == second.op == Op.ADDRESS:
            return False
        allocations = {self._pointers.allocation_of(address.args[0]) for address in (first, second)}
        return len(allocations - {None}) == 2

    @cached_property
    def _length_loads(self) -> dict[Node, list[Node]]:
        """The loads of each list's length, by the pointer to the list."""
        loads = defaultdict(list)
        for step in self._program.steps():
            if step.op == Op.LOAD and step.detail.slot == LENGTH:
                loads[step.args[0]].append(step)
        return loads

    def _is_same_place(self, first: Node, second: Node, depth: int) -> bool:
        """Whether two loads or stores surely have the same address."""
        if _part_of_object(first.detail) != _part_of_object(second.detail):
            return False
        if not self._are_equal(first.args[0], second.args[0], depth):
            return False
        return self._are_equal(first.args[1], second.args[1], depth) or always_agree(first.args[1], second.args[1])

    def _are_equal(self, first: Node, second: Node, depth: int) -> bool:
        """Whether two nodes surely have the same value, wherever both can be used.

        False only means that there is no proof. `depth` is how many more levels of the two expressions may be compared.
        """
        first, second = unnarrowed(first), unnarrowed(second)
        if first is second or not depth or first.op != second.op:
            return first is second
        if first.op == Op.LOAD:
            first, second = sorted((first, second), key=lambda load: load.id)
            return self._is_same_place(first, second, depth - 1) and self._lasts_until(first, second)
        if first.op not in _IN_ADDRESSES or first.kind != "int":
            return False
        return all(self._are_equal(a, b, depth - 1) for a, b in zip(first.args, second.args, strict=True))

    def _lasts_until(self, access: Node, step: Node) -> bool:
        """Whether the access comes before the step on every path, and nothing between can write to its place."""
        program, effect = self._program, self._pointers.effect
        location = effect(access).reads | effect(access).writes
        first, last = program.g.homes[access], program.g.homes[step]
        pending, seen = [(last, last.steps[: last.steps.index(step)])], set()
        while pending:  # backwards from the step
            block, steps = pending.pop()
            # This path has come back to the access's block. Only the steps after the access lie between.
            if block is first:
                if access not in steps:
                    return False
                steps = steps[steps.index(access) + 1 :]
            elif block is program.entry:  # this path does not pass the access
                return False
            else:
                earlier = [each for each in program.predecessors[block] if each not in seen]
                seen.update(earlier)
                pending += [(each, each.steps) for each in earlier]
            if any(
                effect(each).writes & location and not self._stores_into_newer_object(each, access) for each in steps
            ):
                return False
        return True

    def _stores_into_newer_object(self, step: Node, access: Node) -> bool:
        """Whether the step stores into an object that was allocated after the access's pointer got its value.

        That is another object, even if one line makes both, as it does for `old, new = new, {}` in a loop.
        """
        if step.op != Op.STORE or step.args[0].op != Op.ALLOCATE:
            return False
        homes, older, newer = self._program.g.homes, access.args[0], step.args[0]
        return older.id < newer.id and dominates(homes[older], homes[newer])


def _part_of_object(access: Access) -> tuple[str, int, int]:
    return access.slot, access.offset, access.stride
