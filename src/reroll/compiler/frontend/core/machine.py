"""The analysis of one function as it goes: its blocks, its variables, and how paths part and meet.

Whoever builds on `Machine` must keep five rules.

1. A path that ends raises `DeadEnd`, with its block finished. `Unsupported` ends a path too, and leaves its seeds
   undecided. Only `attempt` catches either, and it also restores the frame, the site and the open scopes.
2. A function is analysed many times, so all that is done here must be repeatable. Keep nothing from one analysis to the
   next, except in a `Slot` or in `Decisions`.
3. The *site* names a place across analyses, and owns the heaps and loops that are made there. Code that runs twice for
   one syntax node, such as once for each item or member, must run each turn under `at` with a key of its own.
4. A generator or a local function is *virtual*, and can be used only once, in the scope that made it. Pass a value
   through `solid` before it is stored, passed to a unit, or used on two paths.
5. A value does not know what later tests have shown about it. Pass it through `refined` before asking for its class or
   its range. That is never needed for a right result, only for a precise one.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, NoReturn

from reroll.compiler.errors import DeadEnd, Inexact, OutOfRoom, TooLarge, Unsupported
from reroll.compiler.frontend.core import layout
from reroll.compiler.frontend.core.context import Context
from reroll.compiler.frontend.core.order_notes import OrderNote
from reroll.compiler.frontend.core.symbols import Condition, Value, rebuild, settle
from reroll.compiler.frontend.core.totals import Carried, Totals, most_rounds
from reroll.compiler.frontend.core.values import Generating, Record, Scope, Thrown, Union, Virtual
from reroll.compiler.ir.blocks import (
    IMPOSSIBLE,
    OUTGROWN,
    Block,
    Branch,
    Cause,
    Cycle,
    Fail,
    Jump,
    Representation,
    Sequel,
    Unit,
    common_dominator,
)
from reroll.compiler.ir.heap import Site, Slot
from reroll.compiler.ir.node import Kind, Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.types import Int, Leaf, Type, join, leaves
from reroll.compiler_hints import UNROLLED
from reroll.errors import RerollError

Action = Callable[[], Value]
Fact = tuple[Any, Any] | frozenset[int]  # the range of a number, or the tags that a union may have
Facts = dict[Node, Fact]


class Frame(NamedTuple):
    """Where the code is, and where its jumps lead."""

    scope: Scope | None = None
    returns: object = None
    breaks: object = None
    continues: object = None
    on_yield: Callable[[Value], Any] | None = None
    handlers: tuple[tuple[tuple[type, ...], object], ...] = ()  # classes and targets, the innermost first
    inlining: tuple[Any, ...] = ()  # the syntax trees of the inlined calls in progress
    mode: str = ""
    handling: Value = None  # what an `except` clause has caught


class State(NamedTuple):
    block: Block
    variables: dict[tuple[Site, str], Value]
    known: dict[Node, Node | frozenset[int]]  # a number with a narrower range, or the tags still possible


class Arrival(NamedTuple):
    target: object
    state: State
    value: Value


class Machine:
    def __init__(self, analysis: Context, unit: Unit) -> None:
        self.analysis, self.unit, self.g = analysis, unit, analysis.graph
        self.longest_shift = analysis.limits.shift
        self.blocks: list[Block] = []
        self.variables: dict[tuple[Site, str], Value] = {}
        self.known: dict[Node, Node | frozenset[int]] = {}
        self.arrivals: list[Arrival] = []  # paths that have jumped, and wait at their targets
        self.exit = object()  # the target of the function's own returns
        self.frame = Frame(handlers=((tuple(unit.catches), self.exit),), mode=unit.mode)
        self.site, self.place = unit.site, unit.place
        self.open_scopes: frozenset[Site] = frozenset()  # those whose variables exist here
        self.cycle: Cycle | None = None  # the innermost loop
        self.size = 0
        self.unchanged: dict[Value, Any] = {}  # words that `rings` has loaded, while nothing can have replaced them
        self.collections: list[Any] = []
        self.order_notes: list[OrderNote] = []
        self.open_rounds: list[frozenset[Any]] = []  # for each loop over a set or dict, the variables from before it
        self.representations: dict[Site, Representation] = {}
        self.sizes_of_calls: dict[Node, int] = {}
        self._implied: dict[Node, tuple[Facts, Facts]] = {}  # by a condition, where it holds and where it fails
        self.g.block = self.new_block(None)

    @property
    def place(self) -> str:
        """The user's line that is being analysed, or that has called this code."""
        return self.g.place

    @place.setter
    def place(self, place: str) -> None:
        self.g.place = place

    def call(self, function: Value, /, *args: Value, **keywords: Value) -> Value:
        """Call anything. The arguments may be virtual or unions, and so may the result."""
        raise NotImplementedError

    def solidify(self, value: Virtual) -> Value:
        """Give a virtual value a form in memory. Use `solid`, which takes any value."""
        raise NotImplementedError

    def run_generator(self, generator: Generating, visit: Callable[[Value], Any]) -> None:
        """Inline the generator, with `visit` at each of its `yield`s. That uses it up."""
        raise NotImplementedError

    def solid(self, value: Value) -> Value:
        """The value in a form that can be stored and used many times. Do it once, and keep the result."""
        if isinstance(value, tuple) and any(isinstance(part, Virtual | tuple) for part in value[:64]):
            parts = [self.solid(part) for part in value]
            return value if all(a is b for a, b in zip(parts, value, strict=True)) else rebuild(value, parts)
        return self.solidify(value) if isinstance(value, Virtual) else value

    def spend(self) -> None:
        """Count a step of analysis. It raises `TooLarge` past the limit."""
        self.size += 1
        self.analysis.spend()

    def at(self, key: Any, action: Action) -> Value:
        """Run the action with `key` added to the inlining path, which identifies a site across analyses."""
        outer, self.site = self.site, self.site.child(key)
        value = action()
        self.site = outer
        return value

    def represent(self, phrase: str) -> None:
        """Say how the thing that this site makes is kept. Only the unit's last analysis counts."""
        self.representations[self.site] = Representation(self.place, phrase)

    # Blocks and steps

    def new_block(self, dominator: Block | None) -> Block:
        self.blocks.append(block := Block(dominator, self.cycle, self.place))
        return block

    def step(self, op: Op, args: Sequence[Node | int], detail: Any = None, leaf: Leaf | None = None) -> Node:
        """Add an operation with an effect to the current block. `leaf` is the kind and range of its result, if any."""
        node = self.node(op, args, detail, leaf or Leaf("bool", False, True))
        self.g.block.steps.append(node)
        if op == Op.CALL:
            self.unchanged.clear()
        self.size += 1
        return node

    def node(self, op: Op, args: Sequence[Node | int], detail: Any, leaf: Leaf) -> Node:
        """A pure node that is neither shared nor simplified. The caller vouches for its range."""
        kind: Kind = leaf.kind
        return self.g.new(op, tuple(map(self.g.node, args)), detail, kind, leaf.lo, leaf.hi, uniform=False)

    def deferred(
        self, function: Callable[..., Node | None], args: Sequence[Node | int], leaf: Leaf | None = None
    ) -> Node:
        """For lanes alone: the function is called later, with the walker and the lanes' own nodes for the arguments."""
        return self.step(Op.DEFERRED, args, function, leaf)

    def enter(self, block: Block, types: Sequence[Type]) -> list[Value]:
        """Continue in a block whose parameters have these types."""
        self.g.block = block
        block.parameters = [self.node(Op.PARAMETER, (), None, leaf) for type_ in types for leaf in leaves(type_)]
        nodes = iter(block.parameters)
        return [layout.assemble(self, type_, nodes) for type_ in types]

    def state(self) -> State:
        return State(self.g.block, self.variables, self.known)

    def restore(self, state: State) -> None:
        self.g.block, self.variables, self.known = state.block, dict(state.variables), state.known

    # What a path has shown about numbers and unions

    def refined(self, value: Value) -> Value:
        """The same value, with the range or the members that this path has shown. It holds only on this path."""
        if not self.known:
            return value
        if isinstance(value, Node):
            known = self.known.get(_unnarrowed(value))
            return settle(known) if isinstance(known, Node) and known.hi - known.lo <= value.hi - value.lo else value
        if isinstance(value, Union) and isinstance(tags := self.known.get(value.tag), frozenset):
            members = {tag: self.refined(member) for tag, member in value.members.items() if tag in tags}
            if not members:
                self.give_up(IMPOSSIBLE)
            return Union(value.tag, members) if len(members) > 1 else next(iter(members.values()))
        if isinstance(value, tuple) and len(value) <= 4 and any(isinstance(part, Node) for part in value):
            return rebuild(value, map(self.refined, value))
        return value

    def imply(self, condition: Node, yes: Facts, no: Facts) -> None:
        """Record what a condition shows where it holds, and where it fails, for any later branch or guard on it."""
        if condition.op == Op.NOT:
            condition, yes, no = condition.args[0], no, yes
        if not condition.is_const:
            for facts, more in zip(self._implied.setdefault(condition, ({}, {})), (yes, no), strict=True):
                facts.update(more)

    def _facts(self, condition: Node, holds: bool) -> Facts:
        if condition.op == Op.NOT:
            return self._facts(condition.args[0], not holds)
        if condition.op == (Op.AND if holds else Op.OR):
            first, second = (self._facts(part, holds) for part in condition.args)
            return first | {node: _both(first.get(node, fact), fact) for node, fact in second.items()}
        return self._implied[condition][0 if holds else 1] if condition in self._implied else {}

    def learn(self, facts: Facts) -> None:
        """Take the facts as true on the rest of this path. Nothing checks them."""
        for node, fact in facts.items():
            if isinstance(fact, frozenset):
                before = self.known.get(node)
                self.known = self.known | {node: fact & before if isinstance(before, frozenset) else fact}
            else:
                self.assume(node, *fact)

    def assume(self, node: Node, lo: Any, hi: Any) -> Node:
        """The node in a range that the caller knows it to have on this path. Nothing checks that: `confine` does."""
        current = self.g.node(self.refined(node))
        lo, hi = max(lo, current.lo), min(hi, current.hi)
        if (lo, hi) == (current.lo, current.hi) or lo > hi:
            return current
        if lo == hi and node.kind == "int":
            narrow = self.g.const(lo)
        else:
            narrow = self.node(Op.NARROW, (_unnarrowed(node),), None, Leaf(node.kind, lo, hi))
        if node.kind == "int":
            self.known = self.known | {_unnarrowed(node): narrow}
        return narrow

    # Leaving a seed undecided, and exceptions

    def require(
        self, condition: Condition, error: type[Exception] | None = None, what: str = "", sequel: Sequel | None = None
    ) -> None:
        """Go on only where the condition holds, knowing that it does.

        Elsewhere Python would raise `error`, which goes to a handler if there is one. Without an error or a handler,
        the seed is undecided, and `what` says why.
        """
        condition, what = self.g.node(condition), what or (error.__name__ if error else "a case that is not compiled")
        sequel = sequel or _sequel_of(error)
        if error and self.catches(error):
            self.branch(condition, lambda: None, partial(self.throw, error))
        elif condition is self.g.false:
            self.give_up(what, sequel if error else Sequel.UNKNOWN)  # no blocks follow, to go on as
        elif condition is not self.g.true:
            self.step(Op.GUARD, (condition,), Cause(what, self.place, None, sequel))
            self.learn(self._facts(condition, True))

    def confine(
        self,
        node: Node,
        lo: Any,
        hi: Any,
        error: type[Exception] | None = None,
        what: str = "",
        sequel: Sequel | None = None,
    ) -> Node:
        """The node in this range. A value outside it fails as in `require`."""
        if lo <= node.lo and node.hi <= hi:
            return node
        self.require(self.g.within(node, lo, hi), error, what or ("" if error else OUTGROWN), sequel)
        return self.assume(node, lo, hi)

    def limit(self, node: Node, most: Any) -> Node:
        """The number, held to the largest size that an operation is compiled for."""
        if self.analysis.decisions.probes_limits and max(-node.lo, node.hi) > most:
            most = type(most)(self.analysis.limits.total)
            return self.node(Op.NARROW, (node,), None, Leaf(node.kind, -most if node.lo < 0 else node.lo, most))
        return self.confine(node, -most, most, sequel=Sequel.WIDER_NUMBER)

    def give_up(self, what: str = "an exception", sequel: Sequel = Sequel.UNKNOWN) -> NoReturn:
        """End this path, and leave its seeds to plain Python. That is always right, and only slow."""
        self.g.block.exit = Fail(Cause(what, self.place, None, sequel))
        raise DeadEnd

    def misuse(self, *values: Value) -> NoReturn:
        """Give up at an operation that these values do not seem to have. Of None that is sure."""
        self.give_up("TypeError", Sequel.RAISES if any(value is None for value in values) else Sequel.UNKNOWN)

    def throw(self, error: type[BaseException]) -> NoReturn:
        """End this path as a `raise` of exactly this class would."""
        if target := self.catches(error):
            self.jump(target, Record(Thrown, (error,)))
        what = "a case that is not compiled" if issubclass(error, NotImplementedError) else error.__name__
        self.give_up(what, _sequel_of(error))

    def uncaught(self, error: type[BaseException], action: Action) -> Value:
        """Run the action. If it raises this, the seed is undecided, whatever handlers wait outside."""
        self.analysis.has_handlers |= error is not BaseException  # Python itself has one for a particular class
        outer, self.frame = self.frame, self.frame._replace(handlers=(((error,), None), *self.frame.handlers))
        value, self.frame = action(), outer
        return value

    def catches(self, error: type[BaseException]) -> object:
        """The target to jump to with this exception, if there is a handler for it."""
        if issubclass(error, NotImplementedError | RerollError):  # these stand for what a model cannot decide
            return None
        return next((target for classes, target in self.frame.handlers if issubclass(error, classes)), None)

    # Paths that part and meet

    def jump(self, target: object, value: Value = None) -> NoReturn:
        """End this path. It waits with its value until whoever made the target calls `gather`."""
        self.arrivals.append(Arrival(target, self.state(), value))
        raise DeadEnd

    def attempt(self, action: Action, target: object) -> None:
        """Run the action, and jump to the target if it ends. What cannot be compiled leaves its seeds undecided."""
        saved = self.frame, self.site, self.place, self.open_scopes, self.cycle
        try:
            self.jump(target, action())
        except DeadEnd:
            pass
        except TooLarge:
            raise
        except Unsupported as error:
            error.place = error.place or self.place
            self.g.block.exit = Fail(Cause(error.what, error.place, error))
        self.frame, self.site, self.place, self.open_scopes, self.cycle = saved

    def gather(self, target: object, since: int) -> list[Arrival]:
        """Take the paths that have jumped to the target since there were so many arrivals. Each must then be joined."""
        later = self.arrivals[since:]
        self.arrivals[since:] = [arrival for arrival in later if arrival.target is not target]
        return [arrival for arrival in later if arrival.target is target]

    def block(self, target: object, action: Action) -> Value:
        """Run the action, and go on where it ends or jumps to the target."""
        since = len(self.arrivals)
        self.attempt(action, target)
        return self.join(self.gather(target, since))

    def branch(self, condition: Condition, then: Action, otherwise: Action = lambda: None) -> Value:
        """Run each action on its own path, and go on with the result of whichever was taken.

        With a constant condition only one runs. It raises `DeadEnd` if neither comes to its end.
        """
        if not isinstance(condition, Node) or condition.is_const:
            return then() if settle(self.g.node(condition)) else otherwise()
        return self._fork([(condition, self._facts(condition, True), then)], self._facts(condition, False), otherwise)

    def leave_unless(self, condition: Condition, target: object) -> None:
        """Jump to the target where the condition fails."""
        self.branch(condition, lambda: None, partial(self.jump, target))

    def leave_loop_unless(self, condition: Condition, target: object, is_first_test: bool = False) -> None:
        """`leave_unless`, for the test that decides whether the loop at this site has a round to come."""
        block = self.g.block
        self.leave_unless(condition, target)
        if isinstance(block.exit, Branch):
            block.exit = block.exit._replace(tests=self.site, is_first_test=is_first_test)

    def rare_sign(self, condition: Condition) -> Node | None:
        """A test that the condition implies: that a number is at the very top of its range, as a rejected draw is."""
        for node, fact in self._facts(condition, True).items() if isinstance(condition, Node) else ():
            is_draw = (
                isinstance(fact, tuple) and node.lo == 0 and node.hi >> 30 and node not in self.analysis.open_nodes
            )
            if is_draw and isinstance(fact, tuple) and fact[0] > node.hi - (node.hi >> 12):
                return self.g.within(node, *fact)
        return None

    def switch(self, selector: Node, cases: dict[int, Action], is_tag: bool = False) -> Value:
        """Run the case that the selector names, which must be one of them."""
        arms = [
            (self.g.op(Op.EQ, selector, number), {selector: frozenset([number])} if is_tag else {}, case)
            for number, case in cases.items()
        ]
        return self._fork(arms[:-1], *arms[-1][1:])

    def spread(self, value: Value, function: Callable[[Value], Value]) -> Value:
        """Apply the function to whichever member of a union is there."""
        value = self.refined(value)
        if not isinstance(value, Union):
            return function(value)
        cases = {
            tag: partial(self.at, layout.family_of(self, member), partial(function, member))
            for tag, member in value.members.items()
        }
        return self.switch(value.tag, dict(cases), is_tag=True)

    def _fork(self, arms: Sequence[tuple[Node, Any, Action]], last_facts: Any, last: Action) -> Value:
        target, since, state = object(), len(self.arrivals), self.state()
        for condition, facts, action in arms:
            yes, no = self.new_block(state.block), self.new_block(state.block)
            state.block.exit = Branch(condition, yes, no)
            self.restore(state._replace(block=yes))
            self.learn(facts)
            self.attempt(action, target)
            state = state._replace(block=no)
        self.restore(state)
        self.learn(last_facts)
        self.attempt(last, target)
        return self.join(self.gather(target, since))

    def join(self, arrivals: list[Arrival]) -> Value:
        """Go on where these paths meet, with the value that they bring. It raises `DeadEnd` if there are none.

        Only the variables that all have set, and the facts that all know, are kept.
        """
        if not arrivals:
            raise DeadEnd
        first, others = arrivals[0].state, [arrival.state for arrival in arrivals[1:]]
        variables = {key: value for key, value in first.variables.items() if key[0] in self.open_scopes}
        if not others:
            self.restore(first._replace(variables=variables))
            if first.block.cycle is not self.cycle:  # what follows is no part of that loop
                self.g.block = self.meeting_of([((), first.block)])
            return arrivals[0].value
        self.spend()
        differing: dict[tuple[Site, str], None] = {}
        for other in others:
            if variables.keys() - other.variables.keys():
                variables = {key: value for key, value in variables.items() if key in other.variables}
            differing.update({key: None for key, value in variables.items() if other.variables[key] is not value})
        keys = [key for key in differing if key in variables]
        has_result = any(arrival.value is not arrivals[0].value for arrival in arrivals)
        rows = [_row(arrival, keys, has_result) for arrival in arrivals]
        values = self._merge([arrival.state for arrival in arrivals], rows)
        self.variables = variables | dict(zip(keys, values, strict=False))
        self.known = {
            node: fact for node, fact in first.known.items() if all(other.known.get(node) is fact for other in others)
        }
        result = values[-1] if has_result else arrivals[0].value
        if has_result and isinstance(result, Node) and result.kind == "bool":
            self.imply(result, self._facts_where(arrivals, True), self._facts_where(arrivals, False))
        return result

    def _merge(self, states: list[State], rows: list[list[Value]]) -> list[Value]:
        """Go on in a block that each state jumps to with its row of values."""
        types: list[Any] = [None] * len(rows[0])
        for number, row in enumerate(rows):
            self.restore(states[number])
            row[:] = [self.solid(self.refined(value)) for value in row]
            types = [join(type_, layout.type_of(self, value)) for type_, value in zip(types, row, strict=True)]
            states[number] = self.state()
        ends = []
        for state, row in zip(states, rows, strict=True):
            self.restore(state)
            ends.append((layout.flatten_all(self, row, types), self.g.block))
        return self.enter(self.meeting_of(ends), types)

    def meeting_of(self, ends: list[tuple[tuple[Node, ...], Block]]) -> Block:
        """End each block with a jump to a new one, to which it passes its nodes."""
        dominator = ends[0][1]
        for _, block in ends[1:]:
            dominator = common_dominator(dominator, block)
        meeting = self.new_block(dominator)
        for nodes, block in ends:
            block.exit = Jump(meeting, nodes)
        return meeting

    def _facts_where(self, arrivals: list[Arrival], result: bool) -> Facts:
        """The facts that hold on all the paths that can give this result."""
        shared: Facts | None = None
        for arrival in arrivals:
            if arrival.value is (not result):
                continue
            facts: Facts = {
                node: known if isinstance(known, frozenset) else (known.lo, known.hi)
                for node, known in arrival.state.known.items()
                if self.known.get(node) is not known
            }
            for node, fact in self._facts(arrival.value, result).items() if isinstance(arrival.value, Node) else ():
                node = _unnarrowed(node)
                facts[node] = _both(facts.get(node, fact), fact)
            if shared is not None:
                facts = {node: _either(shared[node], fact) for node, fact in facts.items() if node in shared}
            shared = facts
        return shared or {}

    # Loops

    def checkpoint(self) -> Callable[[], None]:
        """A function that undoes the blocks and jumps from now on. It does not undo the growth of types."""
        state, blocks, arrivals, size = self.state(), len(self.blocks), len(self.arrivals), self.size

        def roll_back() -> None:
            del self.blocks[blocks:], self.arrivals[arrivals:]
            state.block.exit = Jump(block := self.new_block(state.block))
            self.restore(state._replace(block=block))
            self.size = size

        roll_back()
        return roll_back

    def loop(self, one_round: Action, counters: dict[Any, Type] | None = None) -> NoReturn:
        """Repeat the action until it jumps. It is analysed again until the types of its variables settle.

        `counters` has the variable that holds the number of the round, with its type, if the loop is counted.
        """
        slots, roll_back = self.unit.loops.setdefault(self.site, {}), self.checkpoint()
        outer = self.cycle
        for key, type_ in (counters or {}).items():
            slots.setdefault(key, Slot()).admit(type_)
        while True:
            keys, types, head = self._begin_loop(slots)
            at_head, again, since = dict(self.variables), object(), len(self.arrivals)
            has_index = any(any(leaves(slots[key].type)) for key in counters or ())
            is_unrolled = self.frame.scope is not None and self.frame.scope.function in UNROLLED
            self.cycle = head.cycle = Cycle(head, outer, self.site, bool(counters), has_index, is_unrolled)
            self.cycle.variables = [key for key, type_ in zip(keys, types, strict=True) for _ in leaves(type_)]
            self.attempt(one_round, again)
            self.join(self.gather(again, since))
            has_grown = self._bound_totals(head, slots, at_head, counters or {})
            if not (self._widen_loop(slots, at_head) or has_grown):
                nodes = layout.flatten_all(self, [self.refined(self.variables[key]) for key in keys], types)
                self.g.block.exit = Jump(head, nodes)
                raise DeadEnd
            self.cycle = outer
            roll_back()

    def _begin_loop(self, slots: dict[Any, Slot]) -> tuple[list[Any], list[Any], Block]:
        self.unchanged.clear()
        keys = [key for key in slots if key in self.variables]
        firsts = [self.refined(self.variables[key]) for key in keys]
        for key, value in zip(keys, firsts, strict=True):
            slots[key].admit(layout.type_of(self, value))
        types = [slots[key].type for key in keys]
        head = self.meeting_of([(layout.flatten_all(self, firsts, types), self.g.block)])
        self.variables.update(zip(keys, self.enter(head, types), strict=True))  # type: ignore[arg-type]
        return keys, types, head

    def _bound_totals(
        self, head: Block, slots: dict[Any, Slot], at_head: dict[Any, Value], counters: dict[Any, Type]
    ) -> bool:
        """Give the loop's totals their ranges, and return whether a type grew. Lanes work out their own."""
        numbers = {}
        for key in slots:
            first, last = at_head.get(key), self.variables.get(key)
            if key in counters or not (isinstance(first, Node) and isinstance(last, Node)):
                continue
            if first.kind == last.kind == "int":
                numbers[key] = Carried(first, last)
        index = next((slots[key].type for key in counters), None)
        rounds = None if self.analysis.for_lanes else most_rounds(self.g, index, numbers.values())
        if rounds is None or not numbers:
            return False
        totals, has_grown = Totals(self.blocks, head, rounds), False
        for key, number in numbers.items():
            if bounds := totals.range_of(number):
                self.variables[key] = settle(self.assume(number.last, *bounds))
                has_grown |= slots[key].admit(Int(*bounds))
        return has_grown

    def _widen_loop(self, slots: dict[Any, Slot], at_head: dict[Any, Value]) -> bool:
        has_grown = False
        for key, first in at_head.items():
            if (value := self.variables.get(key, first)) is not first:
                if key not in slots:
                    slots[key], has_grown = Slot(), True
                    slots[key].admit(layout.type_of(self, first))
                incoming = layout.type_of(self, self.refined(value))
                has_grown |= slots[key].admit(incoming, self.analysis.limits, key)
        return has_grown


def _sequel_of(error: type[BaseException] | None) -> Sequel:
    if error in (OutOfRoom, Inexact):
        return Sequel.MORE_ROOM if error is OutOfRoom else Sequel.OTHER_FLOAT
    is_real = error is not None and not issubclass(error, NotImplementedError | RerollError)
    return Sequel.RAISES if is_real else Sequel.UNKNOWN


def _unnarrowed(node: Node) -> Node:
    return node.args[0] if node.op == Op.NARROW and not node.args[0].is_const else node


def _both(a: Any, b: Any) -> Any:
    return a & b if isinstance(a, frozenset) else (max(a[0], b[0]), min(a[1], b[1]))


def _either(a: Any, b: Any) -> Any:
    return a | b if isinstance(a, frozenset) else (min(a[0], b[0]), max(a[1], b[1]))


def _row(arrival: Arrival, keys: Sequence[Any], has_result: bool) -> list[Value]:
    """The values that one path brings to a join."""
    values = [arrival.state.variables[key] for key in keys]
    return [*values, arrival.value] if has_result else values
