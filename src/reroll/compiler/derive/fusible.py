"""Deciding whether a walk's rounds can be run earlier, each as its item is added. `fusion` then moves them.

The move is sound if a hit does the very same operations afterwards, in an order that it cannot tell from the old one:

1. From the making of the list to the end of the walk, nothing but additions changes the list.
2. Every hit that adds an item goes on to the walk. So a hit runs no round that it would not have run.
3. A round writes nothing that the code which it overtakes reads or writes. It reads nothing that this code writes,
   except in objects that are newer than its item, which it cannot have reached.
4. The values that the rounds use are there before the first addition, or can be made there: the *set-up*.

Other seeds may now run rounds that a test would have kept them from. Their results do not matter, but they must touch
no memory that they should not. So the rounds may use no outside value that such a test could have made safe.

`walks` names the parts of a walk. In the order in which it runs, the code looks like this:

    loot = []                       the making; the list's *lifetime* runs from here to the walk's head
    ...                             the *anchor*, where the set-up and the walk's variables are moved to
    for _ in range(9):
        loot.append(roll(rng))      an addition, or *put*, after which a round will run
    floor = 5                       *overtaken* code: all that can run between an addition and the walk's head
    for item in loot: ...           the walk

Each of these would stop the move. Condition 1: `loot.sort()` before the walk. Condition 2: `if lucky: return True`
before it, though not `return False`, which no hit runs. Condition 3: a draw in the round, since the overtaken draws use
the same state. Condition 4: a round that uses a number which is drawn after the additions. The round may use `floor`.

A new condition goes in `_Examiner.fusion`. Refusing a walk is always safe, and only costs exits.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from reroll.compiler.derive.ages import Ages
from reroll.compiler.derive.facts import MAX_TERMS
from reroll.compiler.derive.flow import cost_of, dominates, is_head
from reroll.compiler.derive.inlining import Inlined
from reroll.compiler.derive.needs import Doom
from reroll.compiler.derive.paths import Paths, Reached
from reroll.compiler.derive.pointers import Effect, Pointers
from reroll.compiler.derive.walks import Notes, Walk, walks_in
from reroll.compiler.ir import ops
from reroll.compiler.ir.blocks import STEPS, Block, Event, common_dominator
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op

# Each addition gets a copy of the round. More nodes than this in all would keep LLVM busy for too long.
MAX_COPIED_NODES = 1500
# A walk may overtake a test if it is cheap: if its round has no loop and only about as many nodes as two draws, or if
# it costs at most this share of the code that it overtakes.
SHORT_ROUND = 80
CHEAP_SHARE = 1 / 3
# A need has room for a sum of about this many items, and the copies must not slow its analysis much.
MAX_UNROLLED, MAX_UNROLLED_NODES = MAX_TERMS, 300

# The operations that cannot fail, whatever tests they are moved in front of.
_ALWAYS_SAFE = frozenset({*ops.MEANING, Op.STATIC, Op.NULL, Op.HINT}) - {Op.DIV, Op.MOD}


class Point(NamedTuple):
    """The place before a node of a block, or with None before its exit."""

    block: Block
    node: Node | None


class Fusion(NamedTuple):
    """The plan for moving or unrolling one walk, which `fusion` carries out."""

    walk: Walk
    pointer: Node  # to the list, known at the anchor
    puts: list[Node]  # the notes of the additions; with none, the rounds are only unrolled where they are
    anchor: Point  # the last place that comes once before all of them
    setup: list[Node]  # what must be moved there, in order


class _NotFusible(Exception):
    pass


def _require(condition: object) -> None:
    if not condition:
        raise _NotFusible


def fusions(program: Inlined, pointers: Pointers, paths: Paths) -> list[Fusion]:
    """The walks that can be moved all at once. One that is fed by another must wait until that one has been moved."""
    notes, found = Notes(program), []
    moved: set[Block] = set()  # the bodies of the walks that have been found
    changed: set[Block] = set()  # the blocks that their code is moved to or from
    set_up: set[Node] = set()
    for walk in walks_in(program, notes):
        try:
            fusion = _Examiner(program, pointers, paths, notes, walk).fusion()
        except _NotFusible:
            continue
        places = {fusion.anchor.block, *(program.g.homes[node] for node in (walk.walking, *fusion.puts, *fusion.setup))}
        # The plans were each made for the code as it is. So none may put code into a loop that another moves, and no
        # two may move the same set-up.
        if moved.isdisjoint(places) and changed.isdisjoint(walk.body) and set_up.isdisjoint(fusion.setup):
            found.append(fusion)
            changed.update(places)
            moved.update(walk.body)
            set_up.update(fusion.setup)
    return found


def unrollings(program: Inlined) -> list[Fusion]:
    """The short walks of a fixed length that could not be moved. Unrolled, each item is a cell that `needs` follows."""
    found: list[Fusion] = []
    unrolled: set[Block] = set()
    for walk in walks_in(program, Notes(program)):
        rounds = walk.fixed_rounds
        is_short = rounds is not None and rounds <= MAX_UNROLLED and rounds * len(walk.nodes) <= MAX_UNROLLED_NODES
        if is_short and walk.start not in unrolled and _has_plain_variables(walk):
            found.append(Fusion(walk, walk.walking.args[0], [], Point(walk.entry, None), []))
            unrolled.update(walk.body)
    return found


class _Examiner:
    """Each method raises `_NotFusible` if a condition is not met."""

    def __init__(self, program: Inlined, pointers: Pointers, paths: Paths, notes: Notes, walk: Walk) -> None:
        self._program, self._pointers, self._paths, self._notes, self._walk = program, pointers, paths, notes, walk
        self._homes = program.g.homes
        self._steps = [node for node in walk.nodes if node.op in STEPS and node not in walk.own_loads]

    def fusion(self) -> Fusion:
        """Check the module's four conditions, and return the plan."""
        walk = self._walk
        made = self._making()
        ends = {walk.index, walk.walked}  # a path ends at the walk's head, or after the walk if the list is empty
        lifetime = self._paths.after([made], {*ends, made})
        puts = self._additions(made, lifetime)  # condition 1
        _require(puts and len(puts) * len(walk.nodes) <= MAX_COPIED_NODES)
        overtaken = self._paths.after(puts, ends)
        # Condition 2: after an addition, a hit can neither finish nor begin a new list before it comes to the walk.
        _require(walk.walking in overtaken and made not in overtaken and not self._paths.can_end_in(overtaken))
        _require(self._is_worth_moving(puts))
        _require(_has_plain_variables(walk))
        anchor = self._anchor(made, puts)
        setup = self._setup(anchor, lifetime)  # condition 4
        self._require_independence(puts, overtaken - set(setup))  # condition 3
        return Fusion(walk, made.args[0], puts, anchor, setup)

    def _making(self) -> Node:
        """The note of the list's making, after which the walk comes at most once."""
        allocation, start = self._pointers.allocation_of(self._walk.walking.args[0]), self._walk.start
        notes = self._notes.about(allocation, Event.MADE) if allocation else []
        _require(notes and self._homes[notes[0]].cycle is start.cycle and dominates(self._homes[notes[0]], start))
        return notes[0]

    def _additions(self, made: Node, lifetime: Reached) -> list[Node]:
        """The notes of the items that are put in the list. Nothing else may change it."""
        pointers, allocation = self._pointers, made.args[0]
        puts, adding = [], set()
        for put in self._notes.all(Event.PUT):
            beginning = put.args[0]
            if put in lifetime and pointers.allocation_of(beginning.args[0]) is allocation:
                # After the ADDING note and the index come the item's leaves, which must match the walk's loads.
                _require(len(put.args[2:]) == len(self._walk.item))
                steps = self._homes[put].steps
                adding.update(steps[steps.index(beginning) : steps.index(put)])
                puts.append(put)
        memory = pointers.objects_of(allocation) | self._effect_of(self._walk.own_loads).reads
        _require(not self._effect_of({*lifetime, *self._steps} - adding).writes & memory)
        return puts

    def _is_worth_moving(self, puts: list[Node]) -> bool:
        """A costly round should not overtake a test that spares most seeds the walk, unless it rules seeds out too.

        With `if gold < 900: return False` between the additions and the walk, few seeds run the walk at all, but every
        seed would run the moved rounds. This test affects only speed.
        """
        walk, doomed = self._walk, self._paths.doomed
        misses = {arm for arm, verdict in doomed.items() if verdict.doom is Doom.MISSES}
        overtaken = self._paths.after(puts, {walk.walking})
        making = cost_of((node for node in overtaken if isinstance(node, Node)), self._homes)
        is_short = len(walk.nodes) <= SHORT_ROUND and sum(map(is_head, walk.body)) == 1
        is_cheap = is_short or cost_of(walk.nodes, self._homes) <= CHEAP_SHARE * making
        return is_cheap or not misses.isdisjoint(walk.breaks) or not any(arm.dominator in overtaken for arm in misses)

    def _anchor(self, made: Node, puts: list[Node]) -> Point:
        """The last point before every addition and the walk, outside any loop that the walk is not in."""
        block = self._walk.start
        for put in puts:
            block = common_dominator(block, self._homes[put])
        _require(dominates(self._homes[made], block))
        while block.cycle is not self._walk.start.cycle:
            assert block.dominator
            block = block.dominator
        beginnings = {self._walk.walking, *(put.args[0] for put in puts)}
        return Point(block, next((step for step in block.steps if step in beginnings), None))

    def _outside_values(self) -> Iterator[Node]:
        """The values from before the walk that its rounds use, with the first values of its variables."""
        walk = self._walk
        ignored = {*walk.own_loads, walk.visit}
        used = [arg for node in walk.nodes if node not in ignored for arg in node.args]
        used += [operand for block in walk.body for operand in block.operands_of_exit()]
        used += [value for variable in walk.variables for value in (variable.first, variable.next)]
        inside = set(walk.nodes)
        yield from (node for node in used if node not in inside)

    def _setup(self, anchor: Point, lifetime: Reached) -> list[Node]:
        """The nodes that the rounds need, and that come after the anchor. Each new object brings its first stores."""
        between = [step for step in lifetime if isinstance(step, Node) and step.op in STEPS]
        pending, setup = list(self._outside_values()), set()
        self._require_safe(pending)
        while pending:
            node = pending.pop()
            if node in setup or self._comes_before(node, anchor):
                continue
            setup.add(node)
            pending += node.args
            _require(node.op in _ALWAYS_SAFE or self._is_setup_step(node, anchor))
            if node.op == Op.ALLOCATE:
                # Such an object is the empty set of `set(loot)`, say. All that is done to it before the walk moves too.
                memory = self._pointers.objects_of(node)
                pending += [step for step in between if any(each & memory for each in self._pointers.effect(step))]
                pending += [*self._notes.about(node, Event.MADE)]
                _require(not any(note in lifetime for note in self._notes.about(node, Event.ADDING)))
        return sorted(setup, key=lambda node: node.id)

    def _comes_before(self, node: Node, anchor: Point) -> bool:
        """Whether the node's value is there at the anchor, on every path."""
        if node.is_const:
            return True
        if self._homes[node] is anchor.block:
            return anchor.node is None or node.id < anchor.node.id
        return dominates(self._homes[node], anchor.block)

    def _is_setup_step(self, node: Node, anchor: Point) -> bool:
        """Whether the node makes a new object or fills one in, just once on every path to the walk."""
        home = self._homes[node]
        if home.cycle is not anchor.block.cycle or not dominates(home, self._walk.head):
            return False
        if node.op == Op.ALLOCATE:
            return node.args[0].is_const
        if node.op not in (Op.STORE, Op.LOAD, Op.ZERO, Op.ITEM_NOTE):
            return False
        is_new = node.args[0].op == Op.ALLOCATE and not self._comes_before(node.args[0], anchor)
        return is_new and (node.op == Op.ITEM_NOTE or node.args[1].is_const)

    def _require_safe(self, outside: list[Node]) -> None:
        """Refuse the outside values that only an overtaken test may make safe to use.

        Such a test may have shown that a pointer is not None, or that a text is long enough. So an outside pointer must
        be a constant, or the very allocation of an object that no text or tuple points into. And no outside number may
        choose among constant texts.
        """
        for node in outside:
            if node.kind == "pointer" and node.op not in (Op.STATIC, Op.NULL, Op.HINT):
                _require(node.op == Op.ALLOCATE and not node.detail.heap.current().is_frozen)
        varying = {node for node in outside if not node.is_const}
        for node in self._walk.nodes:
            if node.op == Op.ADVANCE and node.args[0].op == Op.STATIC:  # one of several constant texts
                _require(not _is_computed_from(node.args[1], varying))

    def _require_independence(self, puts: list[Node], overtaken: Reached) -> None:
        """Check condition 3 for each overtaken step."""
        rounds = self._effect_of(self._steps)
        ages = Ages(self._program, self._pointers, self._paths, puts, self._walk.index)
        for step in overtaken:
            if isinstance(step, Node):
                reads, writes = self._pointers.effect(step)
                _require(not (reads | writes) & rounds.writes)
                _require(not writes & rounds.reads or ages.writes_only_new_objects(step))

    def _effect_of(self, code: Iterable[Node | Block]) -> Effect:
        return self._pointers.effect_of(node for node in code if isinstance(node, Node))


def _has_plain_variables(walk: Walk) -> bool:
    """Whether each value that a round leaves is one that it has computed, and not a conversion on the way out of it.

    Where an empty list skips the loop, each result must be a variable of the loop, so that one cell can hold both.
    """
    if any(node.op in (Op.CALL, Op.ITEM_NOTE) for node in walk.results):  # no cell can hold these
        return False
    if any(variable.next in walk.program.code[walk.again] for variable in walk.variables):
        return False
    if walk.empty is None:
        return True
    passed = zip(walk.empty.operands_of_exit(), walk.finish.operands_of_exit(), strict=True)
    return all(walk.variable_with(first, last) for first, last in passed)


def _is_computed_from(node: Node, values: set[Node]) -> bool:
    """Whether the node is one of the values, or is pure arithmetic on one."""
    pending, seen = [node], {node}
    while pending:
        node = pending.pop()
        if node in values:
            return True
        if node.op not in STEPS:
            pending += [arg for arg in node.args if arg not in seen]
            seen.update(node.args)
    return False
