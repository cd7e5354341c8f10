"""Deciding whether the filter *sees* the order of a set or dict, which is costly to keep.

Each loop over one is first compiled as if the order did not matter (`operations.any_order`). That is right if its
rounds commute, which is checked here. If they may not, the table is marked, and its units are analysed again.

Generators and built-ins are inlined, so `sum(f(p) for p in cells)` and a plain loop are alike here. The rounds commute
if all of these hold in the finished blocks.

1. Each variable that a round passes to the next is a *reduction*: it is only combined with other ints or bools, by one
   operation that is commutative and associative, or only set to one invariant. Nothing else in the loop looks at it.
2. So is each place in memory that a round changes, unless that round made the object. A draw is no reduction.
3. Another set or dict gets changes of only one kind, is not read meanwhile, and has no seen order of its own.
4. If a round can leave the loop, then all such ways lead to one place with the same values, nothing of the loop is used
   from there on, and no round changes memory.

A guard leaves the seed undecided in any order. But a loop that is left early may skip the round in which Python would
have raised, so if it has guards it is *rehearsed*: all its rounds are first run for their guards alone.

A *round* is one pass through the loop's body, and an *invariant* is a value that is the same in every round. In
`for x in cells:`, each body on the left commutes, and the one on its right may not:

    total += x                  total = total * 2 + x       (rule 1: two operations)
    if x > best: best = x       if x > best: best = x + 1   (rule 1: a test looks at the reduction)
    counts[x % 4] += 1          rng.draw()                  (rule 2)
    seen.add(x + 1)             seen.add(len(seen))         (rule 3)
    if x > 9: return True       if x > 9: return x          (rule 4)

To fail a loop is always safe, and only makes its table slower. To pass one wrongly gives wrong answers. So each check
lists what it allows, and a new kind of step fails until it is put in `_HARMLESS` or `_ON_MEMORY`. `loop_facts` supplies
the facts that the checks use, and `core.order_notes` describes what models promise about their own changes.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from reroll.compiler.frontend.control.loop_facts import (
    Flow,
    LoopFacts,
    TableKey,
    closure,
    heap_of,
    is_limit,
    unnarrowed,
)
from reroll.compiler.frontend.core.order_notes import Change, Fold, Rounds, Update
from reroll.compiler.frontend.operations import tables
from reroll.compiler.ir.blocks import STEPS, Block, Branch, Cause, Jump, Unit, is_inside, successors
from reroll.compiler.ir.heap import Heap
from reroll.compiler.ir.node import Node, reachable
from reroll.compiler.ir.opcodes import Op

_COMMUTING = frozenset({Op.ADD, Op.MUL, Op.MIN, Op.MAX, Op.AND, Op.OR, Op.XOR})
_ON_MEMORY = frozenset({Op.LOAD, Op.STORE, Op.COPY, Op.ZERO, Op.GROW})
# These touch no object that the filter has. A CALL is among them because its callee's steps are checked too.
_HARMLESS = frozenset({Op.ALLOCATE, Op.CALL, Op.GUARD, Op.SPEND, Op.NOTE, Op.ROUNDS, Op.ITEM_NOTE})


class _Reduction(NamedTuple):
    """A variable or a place in memory that one round passes to the next."""

    starts: set[Node]  # hold its value as a round begins
    ends: list[Node]  # hold its value as a round ends


class _MayNotCommute(Exception):
    """The rounds may not commute."""


def _require(condition: object) -> None:
    if not condition:
        raise _MayNotCommute


def review(root: Unit, skippable: set[Cause]) -> bool:
    """Check each loop that was made as if order did not matter. Return whether some unit must be analysed again.

    `skippable` gets the causes in rounds that Python may leave the loop without running.
    """
    units = root.reachable()
    for unit in units:
        flow = Flow(unit)
        for rounds in unit.order_notes:
            if not isinstance(rounds, Rounds) or rounds.body[0] not in flow.live:  # a note outlasts discarded blocks
                continue
            loop = _Loop(rounds, flow, units)
            try:
                loop.check()
            except _MayNotCommute:
                tables.see_order_at(rounds.heap, rounds.place)  # which makes the table's users stale
                continue
            if loop.ways_out:
                skippable.update(loop.causes())
                if rounds.site not in unit.rehearsed and loop.has_guards():
                    unit.rehearsed.add(rounds.site)
                    unit.is_stale = True
    return any(unit.is_stale for unit in units)


class _Loop(LoopFacts):
    """Checks the four rules for one loop. Each method raises `_MayNotCommute` where a rule may be broken."""

    def __init__(self, rounds: Rounds, flow: Flow, units: list[Unit]) -> None:
        super().__init__(rounds, flow, units)
        self.on_reduction: set[Node] = set()  # the nodes that depend on the value that some reduction has so far
        self.reducing: set[Node] = set()  # the steps that change a reduction in memory
        self.choosing: set[Block] = set()  # the blocks that end in `if item > best`

    def check(self) -> None:
        _require(self.rounds.end in self.body)  # if no round reaches its end, the first key alone decides
        updates, accesses = self._effects()
        writes = [step for step in accesses if step.op != Op.LOAD]
        if self.ways_out:
            _require(not updates and not writes)
            _require(all(step.op != Op.NOTE for step in self.all_steps))  # a witness would count other rounds
            self._check_ways_out()
        self._check_updates(updates, accesses)
        self._check_reductions([*self._carried(are_trusted=False), *self._reductions_in_memory(accesses)])

    def _check_ways_out(self) -> None:
        """Check rule 4, as to where the ways out lead and what they pass on."""
        jumps = [block.exit for block in self.ways_out]
        _require(all(isinstance(jump, Jump) for jump in jumps))
        target, *others = {after for block in self.ways_out for after in successors(block)}
        _require(not others)
        for parameter in self.flow.needed.intersection(target.parameters):
            passed = {unnarrowed(self.flow.incoming[parameter][block]) for block in self.ways_out}
            _require(len(passed) == 1 and not self.varies(passed))
        head = self.rounds.cycle.head
        after = closure([target], lambda block: (each for each in successors(block) if each is not head))
        _require(not self.varies(node for block in after for node in self.flow.used_in(block)))

    def _carried(self, are_trusted: bool) -> Iterator[_Reduction]:
        """Yield the variables that the rounds pass on: either those that a `Fold` vouches for, or all the rest.

        A model such as `max` vouches for its own variables, so their operations are not checked. They must only be kept
        apart from the other reductions. The loop ends only at its head, so a variable that is read afterwards has a
        parameter that is needed.
        """
        cycle = self.rounds.cycle
        folds = [note for note in self.notes if isinstance(note, Fold)]
        trusted = {fold.variable for fold in folds} - {fold.variable for fold in folds if not fold.commutes}
        for variable, parameter in zip(cycle.variables, cycle.head.parameters, strict=True):
            is_carried = variable in self.rounds.outside and parameter in self.flow.needed
            if is_carried and (variable in trusted) == are_trusted:
                passed = self.flow.incoming[parameter].items()
                yield _Reduction({parameter}, [node for block, node in passed if is_inside(block, cycle)])

    def _check_reductions(self, reductions: list[_Reduction]) -> None:
        """Check rules 1 and 2: each reduction is changed by one operation, and nothing else looks at its value."""
        users = self._users()
        self.on_reduction = closure((node for each in reductions for node in each.starts), lambda node: users[node])
        for reduction in reductions:
            seen = set(reduction.starts)
            operations = {operation for end in reduction.ends for operation in self._operations(end, seen)}
            _require(len(operations) <= 1)
        _require(all(self.on_reduction.isdisjoint(each.ends) for each in self._carried(are_trusted=True)))
        for block in self.blocks:
            for step in block.steps:
                _require(is_limit(step) or self.on_reduction.isdisjoint(self._independent_operands(step)))
            if isinstance(block.exit, Branch) and block not in self.choosing:
                _require(block.exit.condition not in self.on_reduction)

    def _users(self) -> dict[Node, list[Node]]:
        """Return the pure nodes and parameters that each node flows into, within one round."""
        users: dict[Node, list[Node]] = defaultdict(list)
        used = [node for block in self.blocks for node in self.flow.used_in(block)]
        for node in reachable(used):
            is_inner_parameter = node in self.defined and node not in self.rounds.cycle.head.parameters
            if node.op not in STEPS and (node.op != Op.PARAMETER or is_inner_parameter):
                for source in self.flow.sources(node):
                    users[source].append(node)
        return users

    def _independent_operands(self, step: Node) -> tuple[Node, ...]:
        """Return the operands that must not depend on a reduction. A store's are a pointer, an index and a value."""
        if step in self.fillings:  # the item may land anywhere in its list
            return step.args[2:]
        if step in self.reducing:  # the value is the reduction itself
            return step.args[:2]
        return step.args

    def _operations(self, node: Node, seen: set[Node]) -> Iterator[Op | Node]:
        """Yield the operations by which the node follows from a reduction's start, which is in `seen`.

        `total + x` yields ADD, and so does `total + x if c else total`. Setting the reduction to an invariant counts
        as an operation too: `found = True` yields that invariant's node.
        """
        if node in seen:
            return
        seen.add(node)
        if node not in self.on_reduction:
            _require(not self.varies([node]))
            yield unnarrowed(node)
            return
        inner = [arg for arg in node.args if arg in self.on_reduction]  # the operands that lead back to the start
        if extreme := self._as_extreme(node):
            operation, best = extreme
            yield operation
            inner = [best]
        elif node.op == Op.PARAMETER:
            _require(node not in self.rounds.cycle.head.parameters)  # that is another reduction
            inner = list(self.flow.sources(node))
        elif node.op == Op.SELECT:
            _require(node.args[0] not in inner)  # the condition must not look at the reduction
            inner = list(node.args[1:])
        elif node.op != Op.NARROW:
            is_sum = node.op == Op.SUB and inner == [node.args[0]]  # `total - x` adds -x, but `x - total` is no sum
            _require(node.kind != "float")  # each step rounds, so a sum of floats depends on its order
            _require(len(inner) == 1 and (is_sum or node.op in _COMMUTING))
            yield Op.ADD if is_sum else node.op
        for each in inner:
            yield from self._operations(each, seen)

    def _as_extreme(self, node: Node) -> tuple[Op, Node] | None:
        """If the node is the result of `if item > best: best = item` or its like, return MAX or MIN and the old `best`.

        The block with that test is added to `choosing`.
        """
        # The node must be where the two arms of one branch meet, and the arms must have no steps.
        passed = self.flow.incoming[node] if node.op == Op.PARAMETER and node.kind == "int" else {}
        forks = {block.dominator for block in passed}
        if len(passed) != 2 or len(forks) != 1 or any(block.steps for block in passed):
            return None
        (fork,) = forks
        if fork is None or not isinstance(fork.exit, Branch) or {fork.exit.yes, fork.exit.no} != passed.keys():
            return None
        # The branch must compare the very two values that its arms pass on.
        test = fork.exit.condition
        yes = unnarrowed(passed[fork.exit.yes])
        no = unnarrowed(passed[fork.exit.no])
        if test.op == Op.NOT:
            test, yes, no = test.args[0], no, yes
        if test.op not in (Op.LT, Op.LE) or set(map(unnarrowed, test.args)) != {yes, no}:
            return None
        if (yes in self.on_reduction) == (no in self.on_reduction):  # one must be the best so far, and one the item
            return None
        # The branch may choose nothing else. With `best, where = item, key`, the order would decide a tie.
        (meeting,) = successors(fork.exit.yes)
        if self.flow.needed.intersection(meeting.parameters) != {node}:
            return None
        self.choosing.add(fork)
        takes_the_less = unnarrowed(test.args[0]) is yes
        best = yes if yes in self.on_reduction else no
        return Op.MIN if takes_the_less else Op.MAX, best

    def _reductions_in_memory(self, accesses: list[Node]) -> Iterator[_Reduction]:
        """Yield a reduction for each field or item that the rounds store in, and add those stores to `reducing`.

        All the cells of one slot of a heap count as one reduction, since any two indexes may be equal. Its starts are
        the slot's loads, and its ends are the values that are stored. So `counts[x % 4] += 1` is a sum, and `flags[x] =
        True`, which has no load, sets an invariant.
        """
        accesses = [step for step in accesses if step not in self.fillings]
        _require(all(step.op in (Op.LOAD, Op.STORE) for step in accesses))
        written = {(heap_of(step), step.detail.slot) for step in accesses if step.op == Op.STORE}
        for heap, slot in written:
            own = {step for step in accesses if (heap_of(step), step.detail.slot) == (heap, slot)}
            _require(heap and not heap.is_frozen)  # a frozen list's items are also loaded as a tuple's, with no heap
            _require(own <= self.defined)  # values are not followed into callees
            loads, stores = ({step for step in own if step.op == op} for op in (Op.LOAD, Op.STORE))
            _require(len({load.detail.offset for load in loads}) <= 1)  # the cell is one number, and not a tuple
            if loads:
                for block in self.blocks:
                    _check_read_modify_write([step for step in block.steps if step in own], loads, written)
            self.reducing |= stores
            for offset in {store.detail.offset for store in stores}:
                yield _Reduction(loads, [store.args[2] for store in stores if store.detail.offset == offset])

    def _effects(self) -> tuple[set[Update], list[Node]]:
        """Return the noted updates, and all the other steps on memory, that reach objects from before the round."""
        notes = [*self.notes, *(note for unit in self.callees for note in unit.order_notes)]
        updating = {step: note for note in notes if isinstance(note, Update) for step in note.steps}

        def called(step: Node) -> Iterable[Node]:
            """Return the steps of a callee, unless an `Update` answers for the whole call."""
            return step.detail.unit.steps() if step.op == Op.CALL and step not in updating else ()

        steps = closure(self.steps, called)
        older = self.older_pointers()
        _require(all(step.op in _ON_MEMORY or step.op in _HARMLESS for step in steps))
        updates = {updating[step] for step in steps if step in updating and updating[step].pointer in older}
        plain = (step for step in steps if step.op in _ON_MEMORY and step not in updating)
        accesses = []
        for step in plain:
            # Each step on memory has its pointer first. That of a COPY is its target, and its source comes second.
            _require(step.op != Op.COPY or step.args[0] not in older)
            if step.args[0] in older:
                accesses.append(step)
        if any(step.op == Op.COPY and step.args[1] in older for step in steps):  # its source's heap is not known
            _require(not updates and all(step.op == Op.LOAD or step in self.fillings for step in accesses))
        return updates, accesses

    def _check_updates(self, updates: set[Update], accesses: list[Node]) -> None:
        """Check rule 3, and that the table which the loop goes through is not changed."""
        walked = self.table(self.rounds.heap, self.rounds.pointer)
        walked_heap = self.rounds.heap.current()
        _require(all(heap_of(step) is not walked_heap for step in accesses if step.op != Op.LOAD))
        by_table: dict[TableKey, list[Update]] = defaultdict(list)
        for update in updates:
            by_table[self.table(update.heap, update.pointer)].append(update)
        for table, (first, *others) in by_table.items():
            heap = first.heap.current()
            _require(table != walked and not tables.has_seen_order(heap))
            _require(all(other.kind == first.kind for other in others))
            _require(all(self.table(heap, step.args[0]) != table for step in accesses if heap_of(step) == heap))
            # As in `other[key] = ...`, a stored key that has every part of the round's key differs in each round.
            if first.kind is Change.STORE:
                _require(not others and first.steps <= self.defined and self.rounds.key <= first.key)


def _check_read_modify_write(steps: list[Node], loads: set[Node], written: set[tuple[Heap | None, str]]) -> None:
    """Check that each load is followed by a store to the same address, whose value uses no other of `loads`.

    `steps` are one block's accesses to one slot. `a[i] += 1` passes, and `a[i] = a[j] + 1` does not.
    """
    _require([step.op for step in steps] == [Op.LOAD, Op.STORE] * (len(steps) // 2))
    for load, store in zip(steps[::2], steps[1::2], strict=True):
        _require(load.detail.offset == store.detail.offset)
        _require(all(_are_alike(*pair, written) for pair in zip(load.args, store.args, strict=False)))
        _require(loads.intersection(reachable([store.args[2]])) == {load})


def _are_alike(a: Node, b: Node, written: set[tuple[Heap | None, str]]) -> bool:
    """Whether the two nodes have the same value, in a round that writes only to these places."""
    a, b = unnarrowed(a), unnarrowed(b)
    if a is b or a.op != b.op or a.op == Op.PARAMETER or a.detail != b.detail:
        return a is b
    if a.op in STEPS and (a.op != Op.LOAD or (heap_of(a), a.detail.slot) in written):
        return False
    return bool(a.args) and all(_are_alike(*pair, written) for pair in zip(a.args, b.args, strict=True))
