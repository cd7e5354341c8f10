"""Getting branches back from selects: groups of nodes that can be skipped when no lane needs them.

A *guard* of a node is a condition that holds in every lane in which the node's value matters. Where a guard fails in
all lanes, any value in the node's range will do. That pays where lanes part ways, and most of all with one lane.

It works in two passes over each loop's body. `find_guards` goes backwards, and gives each node the guards that all its
users share. `schedule` then goes forwards, and gathers the nodes of a guard into a `Region` if they cost enough to
repay a branch. In `select(c, f(x), 0)`, for example, the nodes that only f needs have the guard (c, True).

A *step* here is a node that takes code of its own, or a whole inner loop. Steps may be reordered, so long as each comes
after those that it needs, and loads, stores and loops keep their order where one of them may write.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from reroll.compiler.ir.node import Loop, Node
from reroll.compiler.ir.opcodes import Op

Guard = tuple[Node, bool]  # a condition, and the value that it must have
# Roughly what an operation costs, in simple instructions. Any other costs one.
_WEIGHTS = {Op.DIV: 8, Op.MOD: 8, Op.FDIV: 8, Op.LOAD: 2, Op.STORE: 4, Op.LIBM: 50, Op.NOT: 0, Op.LOOP: 0}


class Region(NamedTuple):
    """Steps that are skipped when their guard fails in every lane."""

    guard: Guard
    steps: list["Node | Region"]
    escaping: list[Node]  # what is made inside and used outside


def in_regions(live: list[Node], outputs: Iterable[Node], least: int) -> dict[Loop | None, list[Node | Region]]:
    """Return the steps of each loop's body, and under None those outside all loops, in a valid order.

    `live` has all the nodes, in the order of their ids. Each region saves `least` instructions or more.
    """
    loops: dict[Loop | None, Node] = {node.own_loop: node for node in live if node.op == Op.LOOP}
    levels = {level: _Level(level, loops, least) for level in (None, *loops)}
    for node in outputs:
        levels[None].use(None, node, 0)
    for node in reversed(live):
        if node.op == Op.PHI:
            # A number's next value is needed only where the lane goes round again. A condition may steer the loop.
            level = levels[node.loop]
            again = loops[node.loop].args[1]  # `Op.LOOP` lists its arguments
            level.use(None, node.args[1], 0 if node.kind == "bool" else level.guard_set(again, True))
        elif node.op == Op.LOOP:
            for arg in node.args[1:]:
                levels[node.own_loop].use(None, arg, 0)
        elif node.op == Op.RESULT:
            levels[node.args[1].own_loop].use(None, node.args[0], 0)
    # Inner loops go first, since all that one uses from outside counts as its arguments in the loop around it.
    for level in sorted(levels.values(), key=lambda level: -level.loop.depth if level.loop else 0):
        level.find_guards([node for node in live if node.loop is level.loop])
        if level.loop:
            levels[level.loop.parent].inner[loops[level.loop]] = level.outer
    return {loop: level.schedule() for loop, level in levels.items()}


class _Level:
    """The nodes of one loop's body, in which an inner loop is one step. A set of guards is an int, a bit for each."""

    def __init__(self, loop: Loop | None, loops: dict[Loop | None, Node], least: int) -> None:
        self.loop, self._least = loop, least
        self._active = loops[loop].args[2] if loop else None  # no guard, since some lane is active in every round
        self.outer: set[Node] = set()  # what it uses from outside
        self.inner: dict[Node, set[Node]] = {}  # the `outer` of each LOOP in it
        self._guards: list[Guard] = []  # by the number of each one's bit
        self._implied: dict[Guard, int] = {}  # the results of `guard_set`
        self._guards_of: dict[Node, int] = {}  # the guards that all of a node's uses share
        self._users: dict[Node, set[Node | None]] = defaultdict(set)  # None is a use from outside the body
        self._needs: dict[Node, set[Node]] = defaultdict(set)  # the steps that must come before each
        self._done: set[Node] = set()  # the steps that have been scheduled
        self._known: dict[Node, int] = {}  # the results of `_known_at`

    def guard_set(self, condition: Node, value: bool) -> int:
        """Return the set of this guard and all that it implies, and number any of them that are new.

        `a and b` holding implies that each holds, and `a or b` failing that each fails. A constant, or a condition from
        outside this loop's body, gives the empty set.
        """
        if condition.op == Op.NOT:
            return self.guard_set(condition.args[0], not value)
        if condition.loop is not self.loop or condition.is_const or condition is self._active:
            return 0
        if (condition, value) not in self._implied:
            implied = 0
            for part in condition.args if condition.op == (Op.AND if value else Op.OR) else ():
                implied |= self.guard_set(part, value)
            self._implied[condition, value] = implied | (1 << len(self._guards))
            self._guards.append((condition, value))
        return self._implied[condition, value]

    def use(self, user: Node | None, node: Node, guards: int) -> None:
        """Record that the user needs the node, but only where these guards hold. With 0, it always needs the node."""
        if node.loop is not self.loop:
            self.outer.add(node)
            return
        # -1 has every bit, so the first use gives the node all its guards, and each later use can only remove some.
        self._guards_of[node] = self._guards_of.get(node, -1) & guards
        self._users[node].add(user)
        if user:
            self._needs[user].add(_step_of(node))

    def find_guards(self, nodes: list[Node]) -> None:
        """Find the guards and the needs of this level's nodes. Call it after `use` for each output, and only once."""
        self._steps = [node for node in nodes if node.op not in (Op.CONST, Op.INPUT, Op.PHI, Op.RESULT, Op.ARRAY)]
        self._results = [node for node in nodes if node.op == Op.RESULT and node.carried_array is None]
        self.outer.update(node.args[0] for node in nodes if node.op == Op.PHI)
        for node in self._steps:  # in order, which keeps the recursion shallow
            self._known_at(node)
        for node in reversed(self._steps):
            for arg, guards in self._demands(node):
                self.use(node, arg, guards)
        last_writer: list[Node] = []  # none or one
        readers: list[Node] = []  # the loads since that writer
        for node in self._steps:
            if node.op == Op.LOAD:
                self._needs[node].update(last_writer)
                readers.append(node)
            elif node.op in (Op.STORE, Op.LOOP):
                self._needs[node].update(last_writer + readers)
                last_writer, readers = [node], []

    def _demands(self, node: Node) -> Iterator[tuple[Node, int]]:
        """Settle the node's guards, and yield each argument with the guards under which the node needs it."""
        if node.op in (Op.STORE, Op.LOOP):  # these are needed wherever a store's mask or a loop's `entry` holds
            mask = node.args[3 if node.op == Op.STORE else 0]
            self._guards_of[node] = guards = self.guard_set(mask, True)
            yield mask, 0
            yield from ((arg, guards) for arg in (node.args[1:3] if node.op == Op.STORE else self.inner[node]))
            return
        guards = self._guards_of[node] = self._guards_of.get(node, 0)
        if node.op == Op.SELECT:
            condition, yes, no = node.args
            yield from ((condition, guards), (yes, guards | self.guard_set(condition, True)))
            yield no, guards | self.guard_set(condition, False)
        elif node.kind == "bool" and node.op in (Op.AND, Op.OR):
            first, second = sorted(node.args, key=self._known_at)  # the first may short-circuit the second
            yield from ((first, guards), (second, guards | self.guard_set(first, node.op == Op.AND)))
        else:
            operands = node.args[1:] if node.op == Op.LOAD else node.args
            yield from ((arg, guards) for arg in operands)

    def _known_at(self, condition: Node) -> int:
        """Return when the condition could be known: the id of its last part. Its own id may be much later."""
        if condition not in self._known:
            if condition.op in (Op.AND, Op.OR, Op.NOT):
                self._known[condition] = max(map(self._known_at, condition.args))
            else:
                self._known[condition] = 0 if condition.op == Op.PHI else condition.id
        return self._known[condition]

    def _usable(self, node: Node) -> Iterator[int]:
        """Yield the numbers of those of the node's guards that are computed before the node is."""
        guards = self._guards_of[node]
        while guards:
            number = guards.bit_length() - 1
            guards ^= 1 << number
            if self._guards[number][0].id < node.id:
                yield number

    def schedule(self) -> list[Node | Region]:
        """Return this level's steps in order, with regions. Call `find_guards` first."""
        self._members: dict[int, list[Node]] = defaultdict(list)  # the steps that each guard could skip
        for node in self._steps:
            for number in self._usable(node):
                self._members[number].append(node)
        self._weights = {number: _weight(members) for number, members in self._members.items()}
        return self._order(self._steps, 0)

    def _order(self, nodes: list[Node], known: int) -> list[Node | Region]:
        """Schedule nodes whose arguments are all among them or done. The `known` guards are not tested again.

        The nodes are taken by their ids. One with no guard that is worth a branch is simply put next. Otherwise its
        guard that could skip the most work is tried, and `_gather` finds what can share that region. The steps that
        those need come first. The region's own steps are then ordered in the same way, so regions nest.

        If the region turns out too small, or needs a step from outside `nodes`, that guard is taken off its members.
        Each turn of the inner loop thus schedules the node or takes a guard off it, and so the loop ends.
        """
        steps: list[Node | Region] = []
        allowed = set(nodes)
        for node in nodes:
            while node not in self._done:
                heavy = [n for n in self._usable(node) if not (known >> n) & 1 and self._weights[n] >= self._least]
                if not heavy:
                    self._done.add(node)
                    steps.append(node)
                    break
                number = max(heavy, key=lambda n: (self._weights[n], self._guards[n][0].id))
                guard = self._guards[number]
                before, inside = self._gather(guard[0], [each for each in self._members[number] if each in allowed])
                if _weight(inside) < self._least or not allowed.issuperset(before):  # drop this guard, and try again
                    for each in (node, *inside):
                        self._guards_of[each] &= ~(1 << number)
                    continue
                steps += self._order(before, known | (1 << number))
                steps.append(Region(guard, self._order(inside, known | self._implied[guard]), self._escaping(inside)))
        return steps

    def _gather(self, condition: Node, members: list[Node]) -> tuple[list[Node], list[Node]]:
        """Return the steps that must come before a region, and the members that can then go in it together."""
        inside: set[Node] = set()
        before: set[Node] = set()
        for node in members:
            if node in self._done or node in before:
                continue
            first = set()
            pending = [*self._needs[node], _step_of(condition)]
            pending = [each for each in pending if each not in inside]
            # What the node needs must run before the region. If any of that needs a step inside, the node stays out.
            while pending and pending[-1] not in inside:
                each = pending.pop()
                if _is_step(each) and not (each in self._done or each in before or each in first):
                    first.add(each)
                    pending += self._needs[each]
            if not pending:
                inside.add(node)
                before |= first
        return sorted(before, key=lambda node: node.id), sorted(inside, key=lambda node: node.id)

    def _escaping(self, inside: list[Node]) -> list[Node]:
        """Return the nodes that a region makes and that are used outside it, or that another region may test."""
        within = set(inside)
        made = [node for node in (*inside, *self._results) if _step_of(node) in within and node.op != Op.STORE]
        conditions = {condition for condition, _ in self._guards}
        return [node for node in made if not self._users[node] <= within or node in conditions]


def _step_of(node: Node) -> Node:
    """Return the step that makes the node. A loop's results are all made by the loop."""
    return node.args[1] if node.op == Op.RESULT else node


def _is_step(node: Node) -> bool:
    return node.op not in (Op.CONST, Op.INPUT, Op.PHI, Op.ARRAY)


def _weight(nodes: list[Node]) -> int:
    return sum(_WEIGHTS.get(node.op, 1) for node in nodes)
