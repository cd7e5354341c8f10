"""Copying blocks into a new unit, and folding the branches whose conditions have turned out to be constant.

Each pass that rewrites a filter is a `Copier` which treats some nodes or loops in its own way.

The old blocks are taken in order, and each goes through three methods, which a subclass may override:

1. `enter` makes or finds the new block, and gives the old block's parameters their new values.
2. `copy_node` copies one node, and records its new value in `Copy.values`.
3. `leave` copies the exit. A branch makes its two new arms at once, and they wait in `Copy.arms`. A jump back to a
   loop's head is written at once too. A jump forwards is left open, as an `End` in `Copy.ends`, until `enter` joins all
   the paths that come to its target.

An old block that is in neither `arms` nor `ends` when its turn comes cannot be reached, and is dropped. A copier is
used once, by `Inlined.rewrite`.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, MutableMapping
from dataclasses import replace

from reroll.compiler.derive.building import Builder, Code, End
from reroll.compiler.derive.flow import is_head
from reroll.compiler.ir.blocks import Block, Branch, Cycle, Jump, Question, Return
from reroll.compiler.ir.heap import Site
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op

# With constant arguments these cannot fail, and they are what the tests of models are made of.
_FOLDED = frozenset({Op.NOT, Op.AND, Op.OR, Op.FLAG, Op.WITHIN, Op.EQ, Op.LT, Op.ADD, Op.SUB, Op.SELECT, Op.TABLE})


class Copy:
    """One copy in progress of some code, such as an inlined call. Each dict leads from old parts to new ones."""

    def __init__(self, code: Code, cycle: Cycle | None) -> None:
        """The copy goes inside `cycle`."""
        self.code = code
        self.values: MutableMapping[Node, Node] = {}
        self.cycles: dict[Cycle | None, Cycle | None] = {None: cycle}
        self.sites: dict[Site, Site] = defaultdict(Site)  # lanes know a loop by its site, so each copy needs its own
        self.heads: dict[Block, Block] = {}  # of the loops that have been begun
        self.arms: dict[Block, Block] = {}  # of the branches that have been copied
        self.ends: dict[Block, list[End]] = defaultdict(list)  # the paths that wait at each old block
        self.returns: list[End] = []


class Copier(Builder):
    def __init__(self, questions: dict[Node, Question], known: Mapping[Node, int] | None = None) -> None:
        """The nodes in `known` become those constants."""
        super().__init__(questions)
        self._known = known or {}

    def copy_root(self, code: Code) -> None:
        for block, values in self.copy_code(code, ()).returns:
            block.exit = Return(values)

    def copy_code(self, code: Code, args: Iterable[Node]) -> Copy:
        """Copy a unit's code, from the current block on. The paths that return are left open."""
        copy, entry = Copy(code, self.g.block.cycle), next(iter(code))
        copy.ends[entry].append(End(self.g.block, tuple(args)))
        self.copy_blocks(copy, code)
        return copy

    def copy_blocks(self, copy: Copy, blocks: Iterable[Block]) -> None:
        """Copy those of the blocks that a copied path leads to."""
        for old in blocks:
            if old in copy.arms or old in copy.ends:
                self.copy_block(copy, old)

    def copy_block(self, copy: Copy, old: Block) -> None:
        self.enter(copy, old)
        if all(self.copy_node(copy, node) for node in copy.code[old]):
            self.leave(copy, old)

    def enter(self, copy: Copy, old: Block) -> None:
        """Go on in the new block that stands for the old one, and give the old one's parameters their values."""
        if old in copy.arms:
            self.begin(copy.arms.pop(old))
            return
        if old.cycle and is_head(old):
            outer, site = copy.cycles[old.cycle.outer], copy.sites[old.cycle.site]
            copy.cycles[old.cycle] = replace(old.cycle, outer=outer, site=site)
        cycle = copy.cycles[old.cycle]
        values = self.join(copy.ends.pop(old), old.parameters, cycle, old.place, is_head(old))
        copy.values.update(zip(old.parameters, values, strict=True))
        if cycle and is_head(old):
            cycle.head = copy.heads[old] = self.g.block

    def values_of(self, copy: Copy, nodes: Iterable[Node]) -> tuple[Node, ...]:
        """The new nodes for these old ones, which must be constants or have been copied already."""
        return tuple(self.g.const(node.detail) if node.is_const else copy.values[node] for node in nodes)

    def copy_node(self, copy: Copy, node: Node) -> bool:
        """Copy the node into the current block, and return whether the code goes on after it."""
        args = self.values_of(copy, node.args)
        if constant := self.constant_for(node, args):
            copy.values[node] = constant
        elif not (node.op == Op.GUARD and args[0] is self.g.true):
            copy.values[node] = self.add(self.copy(node, args, self.detail_for(copy, node)))
        return True

    def detail_for(self, copy: Copy, node: Node) -> object:
        """The detail for the node's copy. Extend this for any operation whose detail refers to the old code."""
        if node.op == Op.WITHIN and node.args[0].kind == "int":
            return _bounds_for(node, *self.values_of(copy, node.args))
        return copy.sites[node.detail] if node.op == Op.ROUNDS else node.detail

    def constant_for(self, node: Node, args: tuple[Node, ...]) -> Node | None:
        """The node's value, if it has turned out to be a constant."""
        if node in self._known:
            return self.g.const(self._known[node])
        if node.op in _FOLDED and all(arg.is_const for arg in args):
            return self.g.op(node.op, *args, detail=node.detail)
        if node.op == Op.WITHIN and args[0].kind == "int":
            lo, hi = _bounds_for(node, args[0])
            if lo > hi or (lo, hi) == (args[0].lo, args[0].hi):
                return self.g.const(lo <= hi)
        if node.op == Op.NARROW and node.kind == "int":
            # The index of a constant key is one constant or -1, and is narrowed once the dict is seen to have the key.
            options = args[0].args[1:] if args[0].op == Op.SELECT else self.joined.get(args[0], args)
            possible = [each for each in dict.fromkeys(options) if each.lo <= node.hi and node.lo <= each.hi]
            if len(possible) == 1 and possible[0].is_const:
                return possible[0]
        return None

    def leave(self, copy: Copy, old: Block) -> None:
        """End the current block as the old one ends."""
        block, end, values = self.g.block, old.exit, self.values_of(copy, old.operands_of_exit())
        if isinstance(end, Return):
            copy.returns.append(End(block, values))
        elif isinstance(end, Jump):
            self.go_to(copy, end.target, values)
        elif isinstance(end, Branch) and values[0].is_const:
            self.go_to(copy, end.yes if values[0].detail else end.no, ())
        elif isinstance(end, Branch):
            for arm in end.yes, end.no:
                copy.arms[arm] = Block(block, copy.cycles[arm.cycle], arm.place)
            tests = copy.sites[end.tests] if end.tests else None
            block.exit = end._replace(condition=values[0], yes=copy.arms[end.yes], no=copy.arms[end.no], tests=tests)
        else:
            block.exit = end

    def go_to(self, copy: Copy, target: Block, values: tuple[Node, ...]) -> None:
        """Let the current path go on to the copy of an old block."""
        if target in copy.heads:
            self.g.block.exit = Jump(copy.heads[target], values)
        else:
            copy.ends[target].append(End(self.g.block, values))


def _bounds_for(within: Node, number: Node) -> tuple[int, int]:
    """The bounds of a range test, cut to the range of its new argument, as the back end expects them to be."""
    return max(within.bounds[0], number.lo), min(within.bounds[1], number.hi)
