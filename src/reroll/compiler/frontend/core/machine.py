"""The `Machine`, which writes the blocks of one function as the analysis follows each path through it.

Code that builds on it reads like an interpreter. `branch(condition, then, otherwise)` takes two *actions*, which are
functions without arguments. It runs both, each on a path of its own, and returns one value that stands for the result
of whichever a seed takes. `require` adds a *guard*: a seed that fails it is left undecided, for plain Python.

Such code must keep five rules.

1. A path that ends raises `DeadEnd`, with its block finished. So `jump`, `throw`, `give_up` and `misuse` never return,
   and any call that can end all its paths may not. `Unsupported` ends a path too, and leaves its seeds undecided. Only
   `attempt` catches either, and it also restores the frame, the site and the open scopes.
2. A function is analysed many times, so all that is done here must be repeatable. Keep nothing from one analysis to the
   next, except in a `Slot` or in `Decisions`.
3. `at` is required wherever code runs more than once for one syntax node, such as once for each item of a tuple, and
   may make an object or a loop. Give each turn a key of its own, which is the same in every analysis. The *site*, which
   is the chain of those keys, owns the heaps and the loops' types, so turns without a key would mix theirs. `evaluate`,
   `execute`, `spread` and `for_each_option` add keys themselves. `branch` and `switch` do not.
4. `solid` is required before a value is stored, passed to a unit, given to `layout.type_of`, used twice or used on two
   paths. A generator or a local function is *virtual* until then, and can be used only once, in the scope that made it.
   Keep the result: to make one generator solid twice gives two generators. `join`, `fields.put` and `lists.poke` do
   this themselves, and whatever was loaded from memory is solid already.
5. `refined` is required before asking for the class or the range of a value that was obtained before a test, since a
   value does not know what later tests have shown. Leaving it out never gives a wrong result, only a wider type or a
   needless refusal. Use the result on this path only. `spread`, `join` and `variables.read` do this themselves.

All control flow is built from three steps. `jump` ends a path, which then waits in `arrivals` under its *target*.
`gather` takes the paths that wait for one target, and `join` goes on where they meet. `block` does all three, so this
returns the first item of a tuple that is true, or else None:

    found = object()

    def search():
        for item in items:
            machine.branch(operators.truth(machine, item), partial(machine.jump, found, item))

    result = machine.block(found, search)

To add to the state of a path, choose by how long it lasts. What differs between the arms of a branch belongs in
`State`, and `joining` must merge it. What nests with the syntax belongs in `Frame`, which `attempt` restores. A finding
about blocks must be undone by `checkpoint`, or else its readers must ignore blocks that are gone.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, TypeVar, overload

from reroll.compiler.errors import DeadEnd, TooLarge, Unsupported
from reroll.compiler.frontend.core import joining, layout
from reroll.compiler.frontend.core.context import Context
from reroll.compiler.frontend.core.facts import Facts, Implications, subject_of
from reroll.compiler.frontend.core.frames import Arrival, Frame, Handler, Mode, State, Target, Variable
from reroll.compiler.frontend.core.length_notes import LengthNote
from reroll.compiler.frontend.core.order_notes import OrderNote
from reroll.compiler.frontend.core.symbols import Condition, Value, Whole, rebuild, settle
from reroll.compiler.frontend.core.values import Generating, Record, Thrown, Union, Virtual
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
from reroll.compiler.ir.heap import Site
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.types import Leaf, Type, leaves
from reroll.errors import RerollError

if TYPE_CHECKING:
    from reroll.compiler.frontend.control.collecting import Collection

# The result of an action. Where paths meet it stands for the results of all, so it must be a type such as `Whole`,
# `Condition` or `Value`, which allows a node or a union in place of constants that differ.
Result = TypeVar("Result")

# These two save time on long tuples, which are mostly tables of constants. `solid` searches only the first parts of a
# tuple for a virtual value, so whoever builds a longer one must make its parts solid first.
PARTS_SEARCHED = 64
_MAX_REFINED_PARTS = 4

NOT_COMPILED = "a case that is not compiled"


class _Arm(NamedTuple):
    """One way out of a fork."""

    facts: Facts  # that hold where it is taken
    action: Callable[[], Value]


class Machine:
    """One analysis of one unit. `control.interpreter.Interpreter` completes it with Python's syntax and calls."""

    def __init__(self, analysis: Context, unit: Unit) -> None:
        self.analysis = analysis
        self.unit = unit
        self.graph = analysis.graph  # makes the pure nodes, and knows the current block
        self.longest_shift = analysis.limits.shift
        self.blocks: list[Block] = []
        self.size = 0  # a measure of the code so far, with all that it calls, by which unrolling is limited
        self.implications = Implications()
        self.arrivals: list[Arrival] = []  # paths that have jumped, and wait at their targets
        self.exit = object()  # the target of the function's own returns

        # The current path.
        self.variables: dict[Variable, Value] = {}
        self.known: dict[Node, Node | frozenset[int]] = {}  # see `State`; paths share it, so it is never changed
        self.frame = Frame(handlers=(Handler(tuple(unit.catches), self.exit),), mode=Mode(unit.mode))
        self.site = unit.site  # see rule 3
        self.place = unit.place
        self.open_scopes: frozenset[Site] = frozenset()  # the scopes whose variables exist here
        self.cycle: Cycle | None = None  # the innermost loop
        self.open_rounds: list[frozenset[Variable]] = []  # for each loop over a set or dict, the variables before it
        self.ring_words: dict[Value, tuple[Node, str, int]] = {}  # where `rings` loaded words that are still there

        # Findings, which the unit keeps.
        self.collections: list[Collection] = []
        self.order_notes: list[OrderNote] = []
        self.representations: dict[Site, Representation] = {}
        self.length_notes: list[LengthNote] = []
        self.sizes_of_calls: dict[Node, int] = {}  # what each call has added to `size`
        self.graph.block = self.new_block(None)

    @property
    def place(self) -> str:
        """The user's line that is being analysed, or that has called this code."""
        return self.graph.place

    @place.setter
    def place(self, place: str) -> None:
        self.graph.place = place

    def call(self, function: Value, /, *args: Value, **keywords: Value) -> Any:
        """Call anything: the user's code, a built-in or a model. The arguments and result may be virtual or unions."""
        raise NotImplementedError

    def make_dict(self, pairs: Sequence[tuple[Value, Value]], are_keywords: bool = False) -> Value:
        """Make a dict from a tuple of solid keys and values. `are_keywords` says that it is a function's `**kwargs`."""
        raise NotImplementedError

    def solidify(self, value: Virtual) -> Value:
        """Give a virtual value a form in memory. Use `solid`, which takes any value."""
        raise NotImplementedError

    def run_generator(self, generator: Generating, visit: Callable[[Value], object]) -> None:
        """Inline the generator, with `visit` at each of its `yield`s. That uses it up."""
        raise NotImplementedError

    def solid(self, value: Value) -> Value:
        """Return the value in a form that can be stored and used many times.

        Only generators and local functions change, alone or in a tuple. Rule 4 says when this is required.
        """
        if isinstance(value, tuple):
            return self.solid_parts(value)
        return self.solidify(value) if isinstance(value, Virtual) else value

    def solid_parts(self, value: tuple[Value, ...]) -> tuple[Value, ...]:
        """`solid`, for a tuple."""
        if not any(isinstance(part, Virtual | tuple) for part in value[:PARTS_SEARCHED]):
            return value
        parts = [self.solid(part) for part in value]
        is_unchanged = all(new is old for new, old in zip(parts, value, strict=True))
        return value if is_unchanged else rebuild(value, parts)

    def spend(self) -> None:
        """Count a step of analysis. It raises `TooLarge` past the limit."""
        self.size += 1
        self.analysis.spend()

    def at(self, key: Hashable, action: Callable[[], Result]) -> Result:
        """Run the action at the child of the current site that has this key.

        A site owns the objects and the loops that are made at it. So code that runs several times for one syntax node
        needs a key for each turn, or the turns would mix their types. See rule 3.
        """
        outer, self.site = self.site, self.site.child(key)
        value = action()
        self.site = outer
        return value

    def in_mode(self, mode: Mode, action: Callable[[], Result]) -> Result:
        """Run the action with its evidence for the witness in this mode. Code that is silent already stays so."""
        outer = self.frame
        if self.analysis.witnesses and outer.mode is not Mode.SILENT:
            self.frame = outer._replace(mode=mode)
        value = action()
        self.frame = outer
        return value

    def represent(self, phrase: str) -> None:
        """Tell `explain` how the object that this site makes is kept. Only the unit's last analysis counts."""
        self.representations[self.site] = Representation(self.place, phrase)

    # Blocks and steps

    def new_block(self, dominator: Block | None) -> Block:
        block = Block(dominator, self.cycle, self.place)
        self.blocks.append(block)
        return block

    def step(self, op: Op, args: Sequence[Node | int], detail: object = None, leaf: Leaf | None = None) -> Node:
        """Add an operation with an effect to the current block. `leaf` is the kind and range of its result, if any."""
        node = self.node(op, args, detail, leaf or Leaf("bool", False, True))
        self.graph.block.steps.append(node)
        if op == Op.CALL:
            self.ring_words.clear()  # the callee may draw
        self.size += 1
        return node

    def node(self, op: Op, args: Sequence[Node | int], detail: object, leaf: Leaf) -> Node:
        """Return a pure node that is neither shared nor simplified. The caller vouches for its range."""
        return self.graph.new(op, tuple(map(self.graph.node, args)), detail, leaf.kind, leaf.lo, leaf.hi, uniform=False)

    def deferred(
        self, function: Callable[..., Node | None], args: Sequence[Node | int], leaf: Leaf | None = None
    ) -> Node:
        """Add a step that only lanes can run. `vectorise` calls the function with its walker and the arguments."""
        return self.step(Op.DEFERRED, args, function, leaf)

    def enter(self, block: Block, types: Sequence[Type | None]) -> list[Any]:
        """Go on in the block, give it parameters of these types, and return those as values. No type may be None."""
        self.graph.block = block
        block.parameters = [self.node(Op.PARAMETER, (), None, leaf) for type_ in types for leaf in leaves(type_)]
        nodes = iter(block.parameters)
        return [layout.assemble(self, type_, nodes) for type_ in types if type_]

    def state(self) -> State:
        return State(self.graph.block, self.variables, self.known)

    def restore(self, state: State) -> None:
        """Go on from a point that `state` gave."""
        self.graph.block, self.variables, self.known = state.block, dict(state.variables), state.known

    # What a path has shown about numbers and unions

    @overload
    def refined(self, value: Whole) -> Whole: ...

    @overload
    def refined(self, value: Value) -> Value: ...

    def refined(self, value: Value) -> Value:
        """Return the same value, with the range or the members that this path's tests have shown.

        The result holds on this path only. Rule 5 says when this is required.
        """
        if not self.known:
            return value
        if isinstance(value, Node):
            known = self.known.get(subject_of(value))
            # The value may itself be a narrowed copy, so take whichever of the two has the smaller range.
            if isinstance(known, Node) and known.hi - known.lo <= value.hi - value.lo:
                return settle(known)
            return value
        if isinstance(value, Union) and isinstance(tags := self.known.get(value.tag), frozenset):
            members = {tag: self.refined(member) for tag, member in value.members.items() if tag in tags}
            if not members:
                self.give_up(IMPOSSIBLE)
            return Union(value.tag, members) if len(members) > 1 else next(iter(members.values()))
        if isinstance(value, tuple) and len(value) <= _MAX_REFINED_PARTS:
            has_numbers = any(isinstance(part, Node) for part in value)
            return rebuild(value, map(self.refined, value)) if has_numbers else value
        return value

    def learn(self, facts: Facts) -> None:
        """Take the facts as true on the rest of this path. Nothing checks them."""
        for node, fact in facts.items():
            if isinstance(fact, frozenset):
                before = self.known.get(node)
                self.known = self.known | {node: fact & before if isinstance(before, frozenset) else fact}
            else:
                self.assume(node, *fact)

    def assume(self, node: Node, lo: float, hi: float) -> Node:
        """Return the node in a range that the caller knows it to have on this path. Unlike `confine`, add no check."""
        current = self.graph.node(self.refined(node))
        lo, hi = max(lo, current.lo), min(hi, current.hi)
        if (lo, hi) == (current.lo, current.hi) or lo > hi:  # an empty range means that no seed takes this path
            return current
        if lo == hi and node.kind == "int":
            narrow = self.graph.const(lo)
        else:
            narrow = self.node(Op.NARROW, (subject_of(node),), None, Leaf(node.kind, lo, hi))
        if node.kind == "int":
            self.known = self.known | {subject_of(node): narrow}
        return narrow

    # Leaving a seed undecided, and exceptions

    def require(
        self, condition: Condition, error: type[Exception] | None = None, what: str = "", sequel: Sequel | None = None
    ) -> None:
        """Go on only where the condition holds, knowing that it does.

        Elsewhere Python would raise `error`, which goes to a handler if there is one. Without an error or a handler,
        the seed is undecided, and `what` says why. `sequel` says what may become of it then, if not the error.
        """
        condition = self.graph.node(condition)
        what = what or (error.__name__ if error else NOT_COMPILED)
        sequel = sequel or _sequel_of(error)
        if error and self.catches(error):
            self.branch(condition, lambda: None, partial(self.throw, error))
        elif condition is self.graph.false:
            # No code is made past here, so the seed cannot be said to go on as the blocks do.
            self.give_up(what, sequel if sequel == Sequel.RAISES else Sequel.UNKNOWN)
        elif condition is not self.graph.true:
            self.step(Op.GUARD, (condition,), Cause(what, self.place, None, sequel))
            self.learn(self.implications.facts(condition, True))

    def confine(
        self,
        node: Node,
        lo: float,
        hi: float,
        error: type[Exception] | None = None,
        what: str = "",
        sequel: Sequel | None = None,
    ) -> Node:
        """Return the node in this range, with a guard. A value outside the range fails as in `require`."""
        if lo <= node.lo and node.hi <= hi:
            return node
        self.require(self.graph.within(node, lo, hi), error, what or ("" if error else OUTGROWN), sequel)
        return self.assume(node, lo, hi)

    def limit(self, node: Node, most: float) -> Node:
        """Return the number, with a guard that its magnitude is at most `most`, which is all that the caller handles.

        A probe of the limits gets no guard, since `limit_watch` would report it as a test of a limited number.
        """
        if self.analysis.decisions.probes_limits and max(-node.lo, node.hi) > most:
            most = type(most)(self.analysis.limits.total)
            return self.node(Op.NARROW, (node,), None, Leaf(node.kind, -most if node.lo < 0 else node.lo, most))
        return self.confine(node, -most, most, sequel=Sequel.WIDER_NUMBER)

    def give_up(self, what: str = "an exception", sequel: Sequel = Sequel.UNKNOWN) -> NoReturn:
        """End this path, and leave its seeds to plain Python. That is always right, and only slow."""
        self.graph.block.exit = Fail(Cause(what, self.place, None, sequel))
        raise DeadEnd

    def misuse(self, *values: Value) -> NoReturn:
        """Give up at an operation that these values do not seem to have. Only for None is a TypeError certain."""
        self.give_up("TypeError", Sequel.RAISES if any(value is None for value in values) else Sequel.UNKNOWN)

    def throw(self, error: type[BaseException]) -> NoReturn:
        """End this path as a `raise` of exactly this class would."""
        if target := self.catches(error):
            self.jump(target, Record(Thrown, (error,)))
        what = NOT_COMPILED if issubclass(error, NotImplementedError) else error.__name__
        self.give_up(what, _sequel_of(error))

    def uncaught(self, error: type[BaseException], action: Callable[[], Result]) -> Result:
        """Run the action. If it raises this error, the seed is undecided, whatever handlers wait outside."""
        if error is not BaseException:  # then the caller stands for a handler inside Python itself
            self.analysis.has_handlers = True
        outer = self.frame
        self.frame = outer._replace(handlers=(Handler((error,), None), *outer.handlers))
        value = action()
        self.frame = outer
        return value

    def catches(self, error: type[BaseException]) -> Target | None:
        """Return the target to jump to with this exception, or None if no handler takes it."""
        if issubclass(error, NotImplementedError | RerollError):  # these stand for what a model cannot decide
            return None
        return next((target for classes, target in self.frame.handlers if issubclass(error, classes)), None)

    # Paths that part and meet

    def jump(self, target: Target, value: Value = None) -> NoReturn:
        """End this path. It waits with its value until whoever made the target calls `gather`."""
        self.arrivals.append(Arrival(target, self.state(), value))
        raise DeadEnd

    def attempt(self, action: Callable[[], Value], target: Target) -> None:
        """Run the action, and jump to the target with its result. Return even if the path ends in some other way.

        No path is current afterwards, so the caller must go on with `restore` or `join`.
        """
        saved = self.frame, self.site, self.place, self.open_scopes, self.cycle
        try:
            self.jump(target, action())
        except DeadEnd:
            pass
        except TooLarge:
            raise
        except Unsupported as error:
            error.place = error.place or self.place
            self.graph.block.exit = Fail(Cause(error.what, error.place, error))
        self.frame, self.site, self.place, self.open_scopes, self.cycle = saved

    def gather(self, target: Target, since: int) -> list[Arrival]:
        """Take the paths that wait at the target, which must then be joined.

        `since` is the length that `arrivals` had before any of them began.
        """
        later = self.arrivals[since:]
        self.arrivals[since:] = [arrival for arrival in later if arrival.target is not target]
        return [arrival for arrival in later if arrival.target is target]

    def block(self, target: Target, action: Callable[[], Result]) -> Result:
        """Run the action, and go on where it ends or jumps to the target, as after a labelled block."""
        since = len(self.arrivals)
        self.attempt(action, target)
        result: Result = self.join(self.gather(target, since))
        return result

    def branch(
        self, condition: Condition, then: Callable[[], Result], otherwise: Callable[[], Result] | None = None
    ) -> Result:
        """Run each action on its own path, and go on with the result of whichever was taken.

        With a constant condition only one runs. Without `otherwise`, that path gives None. If neither path comes to its
        end, this raises `DeadEnd`.
        """
        other: Callable[[], Any] = otherwise or _nothing
        result: Result
        if not isinstance(condition, Node) or condition.is_const:
            result = then() if settle(self.graph.node(condition)) else other()
        else:
            if_true = _Arm(self.implications.facts(condition, True), then)
            if_false = _Arm(self.implications.facts(condition, False), other)
            result = self._fork([condition], [if_true, if_false])
        return result

    def leave_unless(self, condition: Condition, target: Target) -> None:
        """Jump to the target where the condition fails."""
        self.branch(condition, lambda: None, partial(self.jump, target))

    def leave_loop_unless(self, condition: Condition, target: Target, is_first_test: bool = False) -> None:
        """`leave_unless`, for the test that decides whether the loop at this site has a round to come."""
        block = self.graph.block
        self.leave_unless(condition, target)
        if isinstance(block.exit, Branch):
            block.exit = block.exit._replace(tests=self.site, is_first_test=is_first_test)

    def switch(self, selector: Node, cases: Mapping[int, Callable[[], Result]], is_tag: bool = False) -> Result:
        """Run the case whose number the selector has, which must be one of them. `is_tag` says that it is a union's."""
        conditions = [self.graph.op(Op.EQ, selector, number) for number in cases]
        arms = [_Arm({selector: frozenset([number])} if is_tag else {}, case) for number, case in cases.items()]
        result: Result = self._fork(conditions[:-1], arms)
        return result

    def spread(self, value: Value, function: Callable[[Any], Result]) -> Result:
        """Apply the function to each member of a union, on a path of its own. Any other value is passed as it is."""
        value = self.refined(value)
        if not isinstance(value, Union):
            return function(value)
        cases = {
            tag: partial(self.at, layout.family_of(self, member), partial(function, member))
            for tag, member in value.members.items()
        }
        return self.switch(value.tag, cases, is_tag=True)

    def _fork(self, conditions: list[Node], arms: list[_Arm]) -> Any:
        """Write a chain of `if` and `elif`, and join its paths. The last arm is the `else`, and has no condition."""
        target = object()
        since = len(self.arrivals)
        state = self.state()  # at the next test
        for condition, arm in zip(conditions, arms, strict=False):
            yes, no = self.new_block(state.block), self.new_block(state.block)
            state.block.exit = Branch(condition, yes, no)
            self.restore(state._replace(block=yes))
            self.learn(arm.facts)
            self.attempt(arm.action, target)
            state = state._replace(block=no)
        self.restore(state)
        self.learn(arms[-1].facts)
        self.attempt(arms[-1].action, target)
        return self.join(self.gather(target, since))

    def join(self, arrivals: list[Arrival]) -> Any:
        """Go on where these paths meet, with the value that they bring. It raises `DeadEnd` if there are none.

        Only the variables that all have set, and the facts that all know, are kept.
        """
        return joining.join(self, arrivals)

    def meeting_of(self, ends: list[tuple[tuple[Node, ...], Block]]) -> Block:
        """Return a new block, and end each of these blocks with a jump that passes its nodes to the new one."""
        dominator = ends[0][1]
        for _, block in ends[1:]:
            dominator = common_dominator(dominator, block)
        meeting = self.new_block(dominator)
        for nodes, block in ends:
            block.exit = Jump(meeting, nodes)
        return meeting

    def checkpoint(self) -> Callable[[], None]:
        """Begin a new block, and return a function that undoes all the blocks and jumps from here on.

        That function may be called many times. It does not undo the growth of types, and it leaves the order notes,
        whose readers must ignore those of blocks that are gone.
        """
        state = self.state()
        size = self.size
        blocks_before = len(self.blocks)
        arrivals_before = len(self.arrivals)
        notes_before = len(self.length_notes)

        def roll_back() -> None:
            del self.blocks[blocks_before:]
            del self.arrivals[arrivals_before:]
            del self.length_notes[notes_before:]
            block = self.new_block(state.block)
            state.block.exit = Jump(block)
            self.restore(state._replace(block=block))
            self.size = size

        roll_back()  # with nothing to undo, this only begins the new block
        return roll_back


def _sequel_of(error: type[BaseException] | None) -> Sequel:
    """Return what becomes of a seed that meets this error. Models raise some errors only to leave it to Python."""
    is_real = error is not None and not issubclass(error, NotImplementedError | RerollError)
    return Sequel.RAISES if is_real else Sequel.UNKNOWN


def _nothing() -> None:
    pass
