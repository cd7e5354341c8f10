"""Analysing a whole filter. A *unit* is a function, specialised for the types of its arguments.

There are two loops. `Analysis.run` analyses each unit again whenever a type that it has read has grown, until none
grows. Around that, `analyse` throws the whole analysis away and begins again when a guess proves wrong, such as that a
dict is a record. Only the `Decisions` are kept then, so that the same guess is not made twice.

Each restart must first record something in `Decisions`, or the analysis would never end. These are the restarts:

| The guess                               | Proved wrong by            | Recorded in               |
| A dict is a record                      | `records.NotARecord`       | `plain_dicts`             |
| All seeds can share an object           | `sharing.NotShareable`     | `unshared`                |
| Sharing causes no refusal               | any refusal at the end     | `shares`                  |
| Each call that makes a list must be run | `make_constant_lists`      | `made_lists`              |
| A recursive generator can be run ahead  | `Collection.is_harmless`   | `lazy`                    |
| A line's evidence is reliable           | a later use of that line   | `ignored`                 |

A wrong guess about one variable (`variables.Restart`) begins only its own unit again.

A unit's *parameters* are the function itself and then its arguments. It is *stale* if it has read a type that has
since grown. `Analysis.unit_for` says which calls share a unit.
"""

import math
import operator
import sys
from collections import Counter
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import is_dataclass, replace
from functools import partial
from types import FunctionType
from typing import Any, NoReturn

from reroll.compiler.errors import DeadEnd, Unsupported
from reroll.compiler.frontend.control import commuting, functions
from reroll.compiler.frontend.control.interpreter import Interpreter
from reroll.compiler.frontend.control.variables import Restart
from reroll.compiler.frontend.core import layout
from reroll.compiler.frontend.core.context import Context, Decisions, MadeList, Runner
from reroll.compiler.frontend.core.machine import Machine
from reroll.compiler.frontend.core.symbols import Value, Whole
from reroll.compiler.frontend.core.values import Callee, is_model
from reroll.compiler.frontend.models.primitives import COLD
from reroll.compiler.frontend.operations import sharing
from reroll.compiler.frontend.operations.records import NotARecord
from reroll.compiler.frontend.reading import source
from reroll.compiler.frontend.reading.data_model import is_immutable
from reroll.compiler.frontend.reading.source import Definition
from reroll.compiler.ir import types, witness
from reroll.compiler.ir.blocks import Representation, Return, Unit
from reroll.compiler.ir.heap import Site, Slot
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.types import Atoms, Float, Int, Pointer, RecordType, SeqType, Type, UnionType
from reroll.compiler.ir.widening import LIMITS, Limits, map_scalars
from reroll.compiler.passes.dead_setup import remove_dead_setup
from reroll.compiler_hints import DRAWS, SETUPS

MAX_BRANCHES_IN_A_ROW = 500  # LLVM takes 1 s for 300 such `if`s, and over 20 s for 1,000
MAX_OPTIMISED_BLOCKS = 8000  # over ten times what a game's floor or shop takes
_SHORT_UNIT = 30  # a unit with no more branches in a row than this does not count towards the first limit
WORTH_FOLDING = 60  # in `Unit.size`; a smaller call with constant arguments is not worth analysing its callers again
_MAX_MADE_LISTS = 16  # bounds the restarts for calls that make a list from constants
_EXACT_RESULTS = 12  # after this many analyses of a unit its result's type is widened, so that it stops growing

# Exact argument types give better code, but each takes a unit. So once a function has this many, further calls have
# their ranges rounded, and once it has `_CONSTANT_BATCHES` times as many, their constants too.
_UNITS_PER_BATCH = 12
_CONSTANT_BATCHES = 3
_SMALLEST_ROUNDED = 64  # all magnitudes below this are rounded to one range

sys.setrecursionlimit(max(sys.getrecursionlimit(), 4000))  # an analysed call takes a dozen real ones


Root = Callable[[Interpreter], tuple[Whole, ...]]


def analyse(
    root: Root,
    limits: Limits = LIMITS[0],
    witnesses: bool = False,
    tick: Callable[[], None] = lambda: None,
    follows_retries: bool = False,
    run: Runner = operator.call,
    for_lanes: bool = False,
    probes_limits: bool = False,
    for_deriving: bool = False,
) -> "Analysis":
    """Return the blocks of a filter.

    `root` calls the filter, and returns ints. `limits` bounds the numbers that keep growing. `tick` is called now and
    then, and may raise to stop the analysis. `Context` explains `witnesses`, and `Decisions` the other arguments.
    """
    decisions = Decisions(
        run,
        follows_retries=follows_retries,
        for_lanes=for_lanes,
        probes_limits=probes_limits,
        for_deriving=for_deriving,
    )
    while True:
        analysis = Analysis(root, decisions, limits, witnesses, tick)
        ignored = set(decisions.ignored)  # if this grows, evidence was noted for lines that must give none
        with suppress(NotARecord, sharing.NotShareable):
            analysis.run()
            if analysis.make_constant_lists():  # begin again, without the wide types that making them has left
                continue
            if analysis.origins and analysis.refusals():  # sharing an object may have caused the refusal
                decisions.shares = False
                continue
            collections = (each for unit in analysis.root.reachable() for each in unit.collections)
            harmful = {each.generator for each in collections if not each.is_harmless()}
            decisions.lazy |= harmful
            if not harmful and (not witnesses or decisions.ignored == ignored):
                remove_dead_setup(analysis.root)
                return analysis


class Analysis(Context):
    """The filter's blocks: `root`, and all the units that it reaches."""

    def __init__(
        self, root: Root, decisions: Decisions, limits: Limits, witnesses: bool, tick: Callable[[], None]
    ) -> None:
        super().__init__(decisions, limits, witnesses, tick)
        self.root = Unit("filter", root, [], frozenset(), Site())
        self._units: dict[Hashable, Unit] = {}
        self._active: list[Unit] = []  # the stack of units that are being analysed
        self._recursive: set[Definition] = set()
        self._variants: Counter[Hashable] = Counter()  # the units of each function and outline of its arguments
        self._analyses: Counter[Unit] = Counter()
        self._tried_folding: set[Unit] = set()

    @property
    def is_oversized(self) -> bool:
        """Whether LLVM would take many seconds to optimise the filter. Its time grows faster than the code does.

        A block's depth in the dominator tree counts the branches that come one after another on the way to it.
        """
        units = self.root.reachable()
        longest = [max((block.depth for block in unit.blocks), default=0) for unit in units]
        in_a_row = sum(length for length in longest if length > _SHORT_UNIT)  # as if they were inlined
        return in_a_row > MAX_BRANCHES_IN_A_ROW or sum(len(unit.blocks) for unit in units) > MAX_OPTIMISED_BLOCKS

    def refusals(self) -> list[Unsupported]:
        """Return the reasons why parts could not be compiled. The seeds that reach those parts are undecided."""
        return [cause.refusal for unit in self.root.reachable() for cause in unit.causes() if cause.refusal]

    def representations(self) -> list[Representation]:
        """How the containers and objects of the user's code are kept, in the order of its lines."""
        found = {each for unit in self.root.reachable() for each in unit.representations if each.place}
        return sorted(found, key=_in_reading_order)

    def run(self) -> None:
        """Analyse units until no type grows, no loop over a set needs another form, and no call can be folded."""
        while self._has_stale_unit() or commuting.review(self.root, self.skippable) or self._fold_constant_calls():
            for unit in self.root.reachable():
                if unit.is_stale:
                    self._analyse(unit)

    def _has_stale_unit(self) -> bool:
        return any(unit.is_stale for unit in self.root.reachable())

    def unit_for(self, machine: Machine, callee: Callee, given: list[Type], catches: frozenset[type]) -> Unit:
        """Return the unit for a call, with the arguments' types admitted to its parameters. A new one is analysed now.

        A recursive function has one unit for all its calls, whose parameters are widened. Any other has a unit for each
        list of types, until `_rounded` makes lists alike. So `roll(rng, 6)` and `roll(rng, 20)` each divide by a
        constant, while a function that is called with hundreds of constants gets only some dozens of units. Calls under
        different handlers or modes never share a unit, since its code depends on both.
        """
        tree = callee.tree
        if not is_model(callee.function) and self._is_recursion(tree, given):
            self._recursive.add(tree)
        key: Hashable
        if tree in self._recursive:  # one unit serves every depth
            function_type = given[0] if isinstance(given[0], Atoms) else types.family(given[0])
            key = tree, function_type, catches, machine.frame.mode
        else:
            outline = tree, *(_outline(each, keeps_constants=False) for each in given)
            batches = self._variants[outline] // _UNITS_PER_BATCH
            given = [map_scalars(each, partial(_rounded, batches)) for each in given]
            key = *given, catches, machine.frame.mode
            if key not in self._units:
                self._variants[outline] += 1
        if key not in self._units:
            self._units[key] = self._new_unit(machine, callee, given, catches)
        unit = self._units[key]
        for slot, type_ in zip(unit.parameters, given, strict=True):
            slot.admit(type_, self.limits if tree in self._recursive else None, machine.site)
        if not self._analyses[unit] and unit not in self._active:
            self._analyse(unit)
        return unit

    def _new_unit(self, machine: Machine, callee: Callee, given: list[Type], catches: frozenset[type]) -> Unit:
        tree, function = callee.tree, callee.function
        name = getattr(tree, "name", "lambda")
        site = self.site.child((tree, *(_outline(each, keeps_constants=True) for each in given)))
        unit = Unit(name, tree, [Slot() for _ in given], catches, site, machine.place, machine.frame.mode)
        unit.is_cold = function in COLD
        unit.is_setup = function in SETUPS
        unit.is_draw = (function in DRAWS and name == "draw") or (source.is_step(tree) and not is_model(function))
        return unit

    def _is_recursion(self, tree: source.Definition, given: list[Type]) -> bool:
        """Whether this call of the function is recursive.

        A method that goes down a constant tree of dataclasses, such as a formula, does not count. Each of its calls has
        another constant receiver, and gets a unit of its own.
        """
        outer_calls = [unit for unit in self._active if unit.function is tree]
        if not outer_calls:
            return False
        receiver = given[1] if len(given) > 1 else None  # the first argument
        if not (isinstance(receiver, Atoms) and len(receiver.options) == 1 and is_dataclass(receiver.cls)):
            return True
        return any(unit.parameters[1].type == receiver for unit in outer_calls)

    def _analyse(self, unit: Unit) -> None:
        """Write the unit's blocks anew. Callees that have no blocks yet are analysed on the way."""
        outer = self.graph.block, self.graph.place
        self._active.append(unit)
        self._analyses[unit] += 1
        while True:
            unit.is_stale = False
            machine = Interpreter(self, unit)
            with suppress(Restart):
                self._build(machine, unit)
                break
        self._active.pop()
        self.graph.block, self.graph.place = outer
        unit.blocks = machine.blocks
        unit.size = machine.size
        unit.collections = machine.collections
        unit.representations = list(machine.representations.values())
        unit.order_notes = machine.order_notes
        unit.own_size = machine.size - sum(machine.sizes_of_calls.get(step, 0) for step in unit.steps())
        unit.callees = list(dict.fromkeys(step.detail.unit for step in unit.steps() if step.op == Op.CALL))

    def _build(self, machine: Interpreter, unit: Unit) -> None:
        """Analyse the unit's body, and then join the paths that return."""
        # The first `attempt` leaves the returning paths at `machine.exit`. The second joins them and always ends in a
        # `Return`, so it needs no target.
        if unit is self.root:
            machine.attempt(partial(unit.function, machine), machine.exit)
            machine.attempt(partial(self._return_words, machine), None)
            unit.returns = unit.returns or [layout.ADDRESS]  # a kernel reads a verdict, even if no path returns one
        else:
            machine.attempt(partial(functions.analyse_body, machine, unit), machine.exit)
            machine.attempt(partial(self._return_result, machine, unit), None)
            unit.returns = list(types.leaves(unit.result.type))

    def _return_words(self, machine: Interpreter) -> NoReturn:
        """End the root, whose results are ints. A general kernel returns each as a word of 64 bits."""
        results = _joined_result(machine)
        assert isinstance(results, tuple)
        self.root.returns = [layout.ADDRESS] * len(results)
        words = (each if self.for_lanes else machine.graph.op(Op.AND, each, 2**64 - 1) for each in results)
        machine.graph.block.exit = Return(tuple(map(machine.graph.node, words)))
        raise DeadEnd

    def _return_result(self, machine: Interpreter, unit: Unit) -> NoReturn:
        result = _joined_result(machine)
        widens = unit.function in self._recursive or self._analyses[unit] > _EXACT_RESULTS
        unit.result.admit(layout.type_of(machine, result), self.limits if widens else None, unit)
        nodes = layout.flatten(machine, result, unit.result.read(unit))
        machine.graph.block.exit = Return(tuple(nodes))
        raise DeadEnd

    def _fold_constant_calls(self) -> bool:
        """Evaluate at compile time one large call whose arguments are all constant. Return whether there was one.

        The result goes in `Decisions.folded`, and the callers become stale, so that `functions` puts it in place of the
        call. A call that raises, takes too long or gives a mutable object stays as it is, and is not tried again.
        """
        units, folded = self.root.reachable(), self.decisions.folded
        for unit in reversed(units):  # callers first, which spares their callees
            if unit not in self._tried_folding and _is_worth_folding(unit) and (values := self._constant_call(unit)):
                self._tried_folding.add(unit)
                with suppress(Exception, witness.TooLong):
                    result = self.observed(partial(_call_by_name, unit.function, *values))
                    if is_immutable(result):
                        folded[unit] = result
                        for caller in units:
                            caller.is_stale |= unit in caller.callees
                        return True
        return False

    def make_constant_lists(self) -> bool:
        """Evaluate each call that builds a list from constants, as for a deck. Return whether any was new."""
        if self.for_lanes or self.witnesses:
            return False
        made = self.decisions.made_lists
        before = len(made)
        for unit in self.root.reachable():
            is_list = isinstance(result := unit.result.type, Pointer) and result.heap.cls is list
            has_work = unit.size >= WORTH_FOLDING or any(block.cycle for block in unit.blocks)
            if is_list and has_work and len(made) < _MAX_MADE_LISTS and (values := self._constant_call(unit)):
                with suppress(Exception, witness.TooLong):
                    items = self.observed(partial(_call_by_name, unit.function, *values))
                    if sharing.can_copy(items):
                        made.setdefault(sharing.call_key(values), MadeList(values, tuple(items)))
        return len(made) > before

    def _constant_call(self, unit: Unit) -> list[Value] | None:
        """Return the unit's function and arguments, if they are all constant and CPython may make the call.

        It may not if any part was refused, since that part could reach the world outside.
        """
        given = [slot.type for slot in unit.parameters if slot.type]
        if not given or unit.function in self._recursive or any(any(types.leaves(type_)) for type_ in given):
            return None
        if any(cause.refusal for each in unit.reachable() for cause in each.causes()):
            return None
        values = [layout.constant_of(type_) for type_ in given]
        return values if isinstance(values[0], FunctionType) and not is_model(values[0]) else None


def _joined_result(machine: Machine) -> Value:
    returning = machine.gather(machine.exit, 0)
    return machine.solid(machine.refined(machine.join(returning)))


def _is_worth_folding(unit: Unit) -> bool:
    """Whether the unit is large, and its result is neither a constant already nor an object, which could change."""
    has_objects = any(isinstance(part, Pointer) for part in types.within(unit.result.type))
    return unit.size >= WORTH_FOLDING and any(types.leaves(unit.result.type)) and not has_objects


def _in_reading_order(representation: Representation) -> tuple[str, int, str]:
    filename, _, line = representation.place.rpartition(", line ")
    return filename, int(line), representation.phrase


def _call_by_name(tree: Definition, function: Any, *values: Value) -> Any:
    """Call the real function with a value for each of `functions.parameter_names`."""
    named = dict(zip(functions.parameter_names(tree), values, strict=True))
    positional = [named.pop(each.arg) for each in (*tree.args.posonlyargs, *tree.args.args)]
    if tree.args.vararg:
        rest = named.pop(tree.args.vararg.arg)
        assert isinstance(rest, tuple)
        positional += rest
    return function(*positional, **named)


def _rounded(batches: int, type_: Type) -> Type:
    """Round a number's range outwards, if it is open or its function has enough batches of units already.

    A range of ints ends at a power of two, or just below one: 3..40 becomes 0..63, -5..100 becomes -127..127, and
    0..256 stays as it is. A finite float's range becomes that of any float.
    """
    if isinstance(type_, Int):
        needed = _CONSTANT_BATCHES if type_.lo == type_.hi else 1
        if type_.is_open or batches >= needed:
            power_of_two = max(1 << (type_.magnitude - 1).bit_length(), _SMALLEST_ROUNDED)
            size = power_of_two - 1 if type_.magnitude < power_of_two else power_of_two
            return replace(type_, lo=0 if type_.lo >= 0 else -size, hi=size)
    elif isinstance(type_, Float):
        needed = _CONSTANT_BATCHES if type_.constant else 1
        if batches >= needed and math.isfinite(type_.lo):
            return types.ANY_FLOAT
    return type_


def _outline(type_: Type, keeps_constants: bool) -> Hashable:
    """Return a key for the type without its ranges, which grow from one analysis to the next.

    Units are counted by their outline without constants. Their sites, and so the heaps of the objects that they make,
    go by the outline with constants, so that a unit for wider ranges takes over the heaps of the one that it replaces.
    """
    if isinstance(type_, RecordType | UnionType):
        return getattr(type_, "form", None), *(_outline(part, keeps_constants) for part in types.parts_of(type_))
    if isinstance(type_, Pointer):
        return type_.heap.current()
    is_constant = not isinstance(type_, SeqType) and not any(types.leaves(type_))
    return type_ if is_constant and keeps_constants else types.family(type_)
