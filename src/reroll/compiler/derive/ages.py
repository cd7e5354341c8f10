"""Telling the objects that were made since the latest item was added to a list from the older ones.

A loop that makes an object for each item writes to the same locations in each round, as far as `pointers` can see. But
each round fills in a new object, and so changes no item that has been added already.

In the first loop below, the store to `gold` is to an object that is newer than every item. In the second it is not,
since an addition comes between the allocation and the store. So `fusible` can move a round up only in the first.

    for _ in range(9):                  for _ in range(9):
        chest = Chest()                     chest = Chest()
        chest.gold = roll(rng)              chests.append(chest)
        chests.append(chest)                chest.gold = roll(rng)
"""

from collections.abc import Collection
from functools import cache

from reroll.compiler.derive.inlining import Inlined
from reroll.compiler.derive.paths import Paths, Reached
from reroll.compiler.derive.pointers import Pointers
from reroll.compiler.ir.blocks import Block
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op

Use = tuple[Node, Node | Block]  # a pointer, and the node or the exit of a block that uses it


class Ages:
    def __init__(
        self, program: Inlined, pointers: Pointers, paths: Paths, additions: Collection[Node], end: Node
    ) -> None:
        """`additions` are the PUT notes of one list. It answers for the steps between those and `end`."""
        self._program, self._pointers, self._paths = program, pointers, paths
        self._additions, self._end = additions, end
        self._outdated = cache(self._where_outdated)

    def writes_only_new_objects(self, step: Node) -> bool:
        """Whether the step surely writes only to an object that is newer than the latest addition.

        Each pointer that the step's own may have come from is followed back to an allocation, and no addition may lie
        between any of them and its use.
        """
        if step.op == Op.CALL:
            return False
        pending: list[Use] = [(step.args[0], step)]
        seen = set(pending)
        while pending:
            pointer, use = pending.pop()
            if pointer.op in (Op.NULL, Op.STATIC):  # nothing is written through these
                continue
            sources = self._sources(pointer)
            if sources is None or use in self._outdated(pointer):
                return False
            pending += [source for source in sources if source not in seen]
            seen.update(sources)
        return True

    def _where_outdated(self, pointer: Node) -> Reached:
        """Where an addition may have been made since the pointer got its value."""
        return self._paths.after(self._additions, {pointer, self._end})

    def _sources(self, pointer: Node) -> list[Use] | None:
        """The pointers that must be new for this one to be, each with its use. None if they are not known."""
        if pointer.op == Op.ALLOCATE:
            return []
        if pointer.op == Op.ADVANCE:
            return [(pointer.args[0], pointer)]
        if pointer.op == Op.PARAMETER:
            return [(passed, block) for block, passed in self._program.sources(pointer).items()]
        if pointer.op != Op.LOAD:
            return None
        # A loaded pointer is new if two things hold. The object that it is loaded from is new, and so was filled in
        # after the addition. And each pointer that may have been stored there was new when it was stored.
        effect = self._pointers.effect
        sources: list[Use] = [(pointer.args[0], pointer)]
        for writer in self._program.steps():
            if effect(writer).writes & effect(pointer).reads:
                if writer.op == Op.STORE:
                    sources.append((writer.args[2], writer))
                elif writer.op != Op.GROW:  # which allocates the items that it points to
                    return None
        return sources
