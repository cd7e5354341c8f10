"""Loop fusion: each round of a loop over a collected list is run as soon as its item is added.

Most filters build the whole world and then judge it. Fusion turns the left of these into the right:

    loot = []                               loot, total = [], 0
    for _ in range(9):                      for _ in range(9):
        loot.append(roll(rng))                  loot.append(item := roll(rng))
    total = sum(x.gold for x in loot)           total += item.gold
    return total >= 50                      return total >= 50

`needs` can then stop the first loop once the total is out of reach, and a slice can drop the list. Nothing here knows
what the round does, so it serves `any`, `all`, `count`, `in`, `max`, `set`, `Counter`, comprehensions and plain loops
alike. A list that a fused round builds is fused in its turn. `fusible` says when the move is sound.

The loop's variables become cells of a new object. A round that breaks out sets one more cell, the *outcome*, which
keeps later rounds from running. Where the loop was, the code reads the cells, and goes on as the outcome says.

The front end leaves even a short walk rolled for this. One that cannot be moved is unrolled here, in the same way.

`_Fuser` copies the whole program, and departs from a plain copy at three kinds of place. `walks` names a walk's blocks.

    at the anchor         `_set_up` copies the set-up, allocates the cells and stores their first values
    after each PUT        `_run_round` copies the walk's body, which loads and stores the cells
    at the walk's entry   `_go_on_after_walk` loads the cells, and goes to the code after the loop or after a break

The old loop is then never reached, so it is not copied.
"""

from collections import ChainMap, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from reroll.arithmetic import round_up
from reroll.compiler.derive.building import End, new_guard
from reroll.compiler.derive.copying import Copier, Copy
from reroll.compiler.derive.flow import dominates
from reroll.compiler.derive.fusible import Fusion, Point, fusions, unrollings
from reroll.compiler.derive.inlining import Inlined
from reroll.compiler.derive.needs import Doom
from reroll.compiler.derive.paths import Paths, Verdict
from reroll.compiler.derive.pointers import Pointers
from reroll.compiler.ir.blocks import ITEM, Access, Block, Branch, Fail, Jump, Region, Sequel, bytes_of
from reroll.compiler.ir.heap import Heap
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.types import POINTER, Leaf

MAX_PASSES = 4  # each fuses one more link of a chain such as list, comprehension, set, and copies all the blocks
_RUNNING = 0  # the outcome until a round breaks out; then it is the number of that break, from 1
_TRUTH = Leaf("bool", False, True)
_ALIGNMENT = 8  # bytes, which suits every leaf


def fuse_walks(program: Inlined, pointers: Pointers, doomed: dict[Block, Verdict]) -> Pointers:
    """Rewrite the program in place, and return the pointers of what it has become.

    If nothing was rewritten, that is the very object `pointers`, by which the caller knows that its analyses still
    hold.
    """
    for _ in range(MAX_PASSES):
        found = fusions(program, pointers, Paths(program, doomed))
        if not found:
            break
        breaks = (arm for fusion in found for arm in fusion.walk.breaks)
        program.moved_up.update(doomed[arm].question for arm in breaks if _misses(arm, doomed))
        fuser = _Fuser(program, found, doomed)
        program.rewrite(fuser)
        pointers, doomed = Pointers(program), fuser.doomed
    if found := unrollings(program):
        program.rewrite(_Fuser(program, found, doomed))
        pointers = Pointers(program)
    return pointers


@dataclass(eq=False)
class _Cell:
    """One machine value in a walk's object: a variable, a result or the outcome."""

    leaf: Leaf
    first: Node | None = None  # the old node whose value it starts with; with None, the value nearest to zero


class _State:
    """The cells that carry one walk from round to round, and then to the code after it.

    They are all in one object and one slot, so that a slice keeps a pointer's tag or length along with the pointer.
    """

    pointer: Node  # to the object, once it has been allocated

    def __init__(self, fusion: Fusion, doomed: dict[Block, Verdict]) -> None:
        self.walk = walk = fusion.walk
        self.setup, self.list = fusion.setup, fusion.pointer
        self.rounds_in_place = 0 if fusion.puts else walk.fixed_rounds or 0
        # The breaks whose code waits for the place where the loop was. The others end the filter at once.
        self.breaks = [arm for arm in walk.breaks if not _only_fails(arm) and not _misses(arm, doomed)]
        self.outcome = _Cell(Leaf("int", _RUNNING, len(self.breaks))) if self.breaks else None
        self.variables = {each: _Cell(_leaf_for([each.first, each.next]), each.first) for each in walk.variables}
        # With one cell for a total and for its result, a need for the result is a need for the total in each round.
        shared = {} if self.breaks else {each.next: cell for each, cell in self.variables.items()}
        self.results = {node: shared.get(node) or _Cell(_leaf_for([node])) for node in walk.results}
        cells = [*self.variables.values(), *self.results.values(), *filter(None, [self.outcome])]
        self.offsets: dict[_Cell, int] = {}
        size = 0
        for cell in dict.fromkeys(cells):
            self.offsets[cell] = size
            size += round_up(bytes_of(cell.leaf), _ALIGNMENT)
        self.region = Region(Heap(_State), size)

    def access(self, cell: _Cell) -> Access:
        return Access(cell.leaf, self.region.heap, ITEM, self.offsets[cell], self.region.stride or 0)


def _only_fails(arm: Block) -> bool:
    return isinstance(arm.exit, Fail) and not arm.steps


def _misses(arm: Block, doomed: dict[Block, Verdict]) -> bool:
    return arm in doomed and doomed[arm].doom is Doom.MISSES


def _leaf_for(nodes: list[Node]) -> Leaf:
    return Leaf(nodes[0].kind, min(node.lo for node in nodes), max(node.hi for node in nodes))


class _Fuser(Copier):
    """Copies the program with these walks fused. Afterwards `doomed` has the doomed arms of the copy."""

    def __init__(self, program: Inlined, found: Iterable[Fusion], doomed: dict[Block, Verdict]) -> None:
        super().__init__(program.questions)
        self._old_homes, self._old_doomed = program.g.homes, doomed
        self.doomed: dict[Block, Verdict] = {}  # for the new blocks
        self._anchored: dict[Point, list[_State]] = defaultdict(list)
        self._fed_by: dict[Node, list[_State]] = defaultdict(list)  # the walks that each addition runs a round of
        self._by_entry: dict[Block, _State] = {}
        self._skipped_tests: dict[Block, Block] = {}  # each block that tests for an empty list, with its walk's entry
        self._left_out: set[Node] = set()  # the old nodes that are not copied where they stand
        for fusion in found:
            state, walk = _State(fusion, doomed), fusion.walk
            self._anchored[fusion.anchor].append(state)
            for put in fusion.puts:
                self._fed_by[put].append(state)
            self._by_entry[walk.entry] = state
            if walk.empty:
                self._skipped_tests[walk.start] = walk.entry
            self._left_out.update(fusion.setup, walk.item if fusion.puts else (), [walk.visit])

    def copy_node(self, copy: Copy, node: Node) -> bool:
        self._set_up(copy, Point(self._old_homes[node], node))
        if node not in self._left_out:
            super().copy_node(copy, node)
        walks = self._fed_by.get(node, ())
        return all(self._run_round(copy, state, self.values_of(copy, node.args[1:])) for state in walks)

    def leave(self, copy: Copy, old: Block) -> None:
        self._set_up(copy, Point(old, None))
        if old in self._by_entry:
            state = self._by_entry[old]
            if all(self._run_round(copy, state, (self.g.const(index),)) for index in range(state.rounds_in_place)):
                self._go_on_after_walk(copy, state)
        elif old in self._skipped_tests:  # the cells hold the right values for an empty list too
            self.go_to(copy, self._skipped_tests[old], ())
        else:
            block = self.g.block
            super().leave(copy, old)
            if isinstance(old.exit, Branch) and isinstance(block.exit, Branch):
                self._pass_doom(old.exit.yes, block.exit.yes, block.exit)
                self._pass_doom(old.exit.no, block.exit.no, block.exit)

    def _pass_doom(self, old_arm: Block, arm: Block, branch: Branch) -> None:
        """If the old arm was doomed, record that the new one is, so that the next pass needs no new `Needs`."""
        if verdict := self._old_doomed.get(old_arm):
            self.doomed[arm] = verdict
            if verdict.doom is Doom.MISSES:  # the code from which the question was found may be gone
                self.questions.setdefault(branch.condition, verdict.question)

    # Cells

    def _set_up(self, copy: Copy, point: Point) -> None:
        """If this point is the anchor of some walks, write their set-up, and make their cells."""
        for state in self._anchored.get(point, ()):
            for node in state.setup:
                super().copy_node(copy, node)
            state.pointer = self._step(Op.ALLOCATE, [self.g.const(1)], state.region, POINTER)
            for cell in state.offsets:
                if cell.first:
                    (first,) = self.values_of(copy, [cell.first])
                elif cell.leaf.kind == "pointer":
                    first = self._step(Op.NULL, [], None, POINTER)
                else:
                    first = self.g.const(cell.leaf.simplest)
                self._store(state, cell, first)

    def _step(self, op: Op, args: list[Node], detail: object, leaf: Leaf) -> Node:
        return self.add(self.g.new(op, tuple(args), detail, leaf.kind, leaf.lo, leaf.hi, uniform=False))

    def _load(self, state: _State, cell: _Cell) -> Node:
        return self._step(Op.LOAD, [state.pointer, self.g.const(0)], state.access(cell), cell.leaf)

    def _store(self, state: _State, cell: _Cell, value: Node) -> None:
        self._step(Op.STORE, [state.pointer, self.g.const(0), value], state.access(cell), _TRUTH)

    def _is_within(self, value: Node, lo: int, hi: int) -> Node:
        return self._step(Op.WITHIN, [value], (lo, hi), _TRUTH)

    def _narrowed(self, value: Node, like: Node) -> Node:
        """The value, which is known to be what the old node was, in that node's range."""
        if like.lo <= value.lo and value.hi <= like.hi:
            return value
        return self._step(Op.NARROW, [value], None, Leaf(like.kind, like.lo, like.hi))

    # A round

    def _run_round(self, outer: Copy, state: _State, put: tuple[Node, ...]) -> bool:
        """Copy a round, and return whether any path goes on. `put` has the index, and any new item's leaves."""
        walk, start, ends = state.walk, self.g.block, []
        if state.outcome:
            branch = self.branch(self._is_within(self._load(state, state.outcome), _RUNNING, _RUNNING))
            self.begin(branch.no)
            ends.append(End(branch.no))
            self.begin(branch.yes)
        # The round gets a `Copy` of its own, since one body is copied for several additions. It sees the outer copy's
        # values, and its blocks belong to the loop that the addition is in.
        copy = Copy(outer.code, start.cycle)
        copy.values = ChainMap({}, outer.values)
        copy.cycles[walk.head.cycle] = start.cycle
        copy.values[walk.walking.args[0]] = outer.values[state.list]  # the walk may have loaded this pointer later
        copy.values[walk.index] = self._narrowed(put[0], walk.index)
        copy.values.update(zip(walk.item, put[1:], strict=False))  # a round in place loads them
        self._load_variables(copy, state)
        ends += self._copy_body(copy, state)
        for arm in walk.breaks:
            if arm in copy.arms or arm in copy.ends:
                self.enter(copy, arm)
                ends += self._break_out(outer, copy, state, arm)
        if ends:
            self.join(ends, (), start.cycle, start.place)
        return bool(ends)

    def _load_variables(self, copy: Copy, state: _State) -> None:
        """Give the head's parameters their values from the cells.

        The old loop tested each variable's limit in its block `again`, and so not after the last round. Here it is not
        known which round is the last, so the cell holds the untested value, and the limit is tested as a round begins.
        """
        causes = [guard.detail for guard in state.walk.again.steps]
        causes.sort(key=lambda cause: cause.sequel == Sequel.WIDER_NUMBER)  # any other sequel promises less
        for variable, cell in state.variables.items():
            value, parameter = self._load(state, cell), variable.parameter
            if causes and (value.lo < parameter.lo or parameter.hi < value.hi):
                self.add(new_guard(self.g, self._is_within(value, parameter.lo, parameter.hi), causes[0]))
            copy.values[parameter] = self._narrowed(value, parameter)

    def _copy_body(self, copy: Copy, state: _State) -> list[End]:
        """Copy the round, and return the path that comes to its end, if there is one."""
        walk, ends = state.walk, []
        for old in walk.body:
            if old in copy.arms or old in copy.ends:
                self.enter(copy, old)
            elif old is not walk.head:
                continue
            for node in copy.code[old]:
                self.copy_node(copy, node)
            if old is walk.test:
                for variable, cell in state.variables.items():
                    self._store(state, cell, *self.values_of(copy, [variable.next]))
                self._store_results(copy, state, walk.test)
                ends.append(End(self.g.block))
            else:
                self.leave(copy, old)
        return ends

    def _store_results(self, copy: Copy, state: _State, old: Block) -> None:
        """Store the values that the code after the loop may use, if it is left from this block.

        A result with a `first` shares a variable's cell, and has been stored already. One that does not dominate the
        block has no value on this path.
        """
        for node, cell in state.results.items():
            if cell.first is None and dominates(self._old_homes[node], old):
                self._store(state, cell, *self.values_of(copy, [node]))

    def _break_out(self, outer: Copy, copy: Copy, state: _State, arm: Block) -> list[End]:
        """Finish the current block, which stands for the arm. Return the path that goes on, if there is one."""
        if _only_fails(arm):
            self.g.block.exit = arm.exit
        elif arm in state.breaks:
            assert state.outcome
            self._store_results(copy, state, arm)
            self._store(state, state.outcome, self.g.const(1 + state.breaks.index(arm)))
            return [End(self.g.block)]
        else:  # no hit takes this break, so the seed is ruled out at once
            outer.returns.append(End(self.g.block, (self.g.const(0),)))
        return []

    # Where the loop was

    def _go_on_after_walk(self, copy: Copy, state: _State) -> None:
        """Write what replaces the loop: load its results, and branch on the outcome to a break's code or to its end."""
        walk = state.walk
        for block in walk.body:  # the code of a break begins inside the loops that it leaves
            copy.cycles[block.cycle] = self.g.block.cycle
        for node, cell in state.results.items():
            copy.values[node] = self._narrowed(self._load(state, cell), node)
        if state.outcome:
            outcome = self._load(state, state.outcome)
            for number, arm in enumerate(state.breaks, 1):
                branch = self.branch(self._is_within(outcome, number, number))
                copy.arms[arm] = branch.yes
                self._pass_doom(arm, branch.yes, branch)
                self.begin(branch.no)
            self._pass_doom(walk.finish, branch.no, branch)
        if not walk.empty:
            self.go_to(copy, walk.finish, ())
            return
        # `empty` and `finish` both jump to `after`, with a variable's first and last value. Its cell holds whichever
        # applies, so one jump serves for both. `fusible` has checked that there is such a variable.
        assert isinstance(walk.finish.exit, Jump)
        after, values = walk.finish.exit.target, []
        for parameter, first, last in zip(
            after.parameters, walk.empty.operands_of_exit(), walk.finish.operands_of_exit(), strict=True
        ):
            variable = walk.variable_with(first, last)
            assert variable
            values.append(self._narrowed(self._load(state, state.variables[variable]), parameter))
        self.go_to(copy, after, tuple(values))
