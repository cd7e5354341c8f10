"""What all the functions of one filter share while they are analysed.

An analysis may be thrown away and begun again (see `analysis`). What must outlast that goes in `Decisions`. Nodes,
atoms and heaps belong to one analysis, so whatever is known by them goes in `Context`. A new option of `analyse` is a
field of `Decisions`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from reroll.compiler.errors import TooLarge
from reroll.compiler.frontend.core.symbols import Value
from reroll.compiler.frontend.core.values import Callee, Pool, possible_constants
from reroll.compiler.frontend.reading.cache_keys import CacheKeys
from reroll.compiler.frontend.reading.data_model import is_inert
from reroll.compiler.frontend.reading.source import Definition
from reroll.compiler.ir import witness
from reroll.compiler.ir.blocks import IMPOSSIBLE, Cause, PlacedGraph, Question, Sequel, Unit
from reroll.compiler.ir.heap import Site
from reroll.compiler.ir.limit_watch import LimitWatch
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.types import Atom, Type
from reroll.compiler.ir.widening import Limits

if TYPE_CHECKING:
    from reroll.compiler.frontend.core.machine import Machine

# The steps of analysis after which a filter is too large to compile. A second has about 40,000.
MAX_WORK = 1_500_000
# The lines that CPython may run to work out a call with constant arguments. A call that takes more is compiled, so an
# endless one cannot hang the compiler.
MAX_FOLDED_LINES = 2_000_000


_STEPS_PER_TICK = 2000  # so the caller can stop the analysis about twenty times a second

Result = TypeVar("Result")
Runner = Callable[[Callable[[], Any]], Any]  # makes a call of the user's code, and returns that call's result


class Origin(NamedTuple):
    """Names the lists, or the other objects, that one expression or function makes. See `operations.sharing`."""

    maker: object  # the expression's syntax tree, or the function
    cls: type  # `list` or `object`


class MadeList(NamedTuple):
    """The list that a call with constant arguments gave at compile time."""

    call: list[Value]  # the function and its arguments, kept alive since the key has their addresses
    items: tuple[Value, ...]


@dataclass
class Decisions:
    """What earlier analyses of the same filter have decided, which later ones must follow."""

    run: Runner  # makes each call of the user's code at compile time
    # By function: the variables that some paths leave unassigned, and those that closures share.
    maybe_unset: dict[Definition, list[str]] = field(default_factory=dict)
    cells: dict[Definition, list[str]] = field(default_factory=dict)
    plain_dicts: set[tuple[str, ...]] = field(default_factory=set)  # the keys of dicts that cannot be `records`
    shares: bool = True  # seeds may share objects at all, as `sharing` describes
    unshared: set[Origin] = field(default_factory=set)  # the objects that each seed must make for itself
    made_lists: dict[Hashable, MadeList] = field(default_factory=dict)  # by `sharing.call_key`
    lazy: set[Definition] = field(default_factory=set)  # recursive generators that must be resumed for each item
    folded: dict[Unit, object] = field(default_factory=dict)  # the results of calls that do not depend on the seed
    ignored: set[witness.Line] = field(default_factory=set)  # lines whose evidence may rightly differ from CPython's
    cache_keys: CacheKeys = field(default_factory=CacheKeys)
    work: int = 0  # the steps that all the analyses have taken
    follows_retries: bool = False  # even the rarest rejection of a draw is compiled
    for_deriving: bool = False  # the blocks are only to be sliced, and have `item_notes`
    probes_limits: bool = False  # the blocks are only to show whether limits shape them: see `limit_watch`
    for_lanes: bool = False  # the blocks are to be vectorised, and not compiled as they are


class Context(ABC):
    """The state of one analysis of a filter. `analysis.Analysis` adds its units.

    If `witnesses` is set, the code also notes the evidence that `ir.witness` compares with CPython's.
    """

    def __init__(self, decisions: Decisions, limits: Limits, witnesses: bool, tick: Callable[[], None]) -> None:
        self.decisions = decisions
        self.limits = limits
        self.witnesses = witnesses
        self._tick = tick
        self.for_lanes = decisions.for_lanes
        self.graph = LimitWatch() if decisions.probes_limits else PlacedGraph()
        self.pool = Pool()
        self.site = Site()  # the parent of the units' sites, and the owner of the heaps of the user's classes
        self.uses_closed_forms = False  # the root may turn this on before its first call
        self.graph.is_final = not self.for_lanes
        self.open_nodes: set[Node] = set()  # ints whose range is only a limit: see `types.Int`

        # Findings about the filter, for later passes and for `explain`.
        self.has_handlers = False  # the filter has an `except`, so an exception may be caught where no block shows it
        self.has_callbacks = False  # an iterator such as `map` calls a function, whose StopIteration would be no error
        self.skippable: set[Cause] = set()  # causes in rounds over a set or dict that Python may never reach
        self.is_slice = False  # `derive` has put a part of the filter in place of the root
        self.has_walks = False  # the filter loops over a list or a set that may grow
        self.questions: dict[Node, Question] = {}  # the user's words for conditions
        self.made: dict[Hashable, Any] = {}  # the results of calls at compile time, by function and arguments
        self.origins: dict[Atom, Origin] = {}  # of the constants that Python would make anew for each seed
        self.unordered_at = ""  # a line that goes through a set whose order changes from run to run
        self._inert: dict[Hashable, bool] = {}
        self._marked: dict[str, frozenset[int]] = {}
        self._next_tick = 0

    @abstractmethod
    def unit_for(self, machine: Machine, callee: Callee, given: list[Type], catches: frozenset[type]) -> Unit:
        """Return the unit that specialises the callee for a call.

        `given` has the types of the function itself and of its arguments, and `catches` the exceptions that the caller
        handles.
        """

    def spend(self, steps: int = 1) -> None:
        """Count steps of analysis. Past `MAX_WORK`, this raises `TooLarge`."""
        self.decisions.work += steps
        if self.decisions.work >= self._next_tick:
            self._next_tick = self.decisions.work + _STEPS_PER_TICK
            if self.decisions.work > MAX_WORK:
                raise TooLarge
            self._tick()

    def surely_raises(self, cause: Cause) -> bool:
        """Whether the filter raises an exception in Python on every seed that is undecided for this cause.

        That is so for an IndexError in a filter with no `try`. It is not for a number past its limit, on which Python
        goes on. It is also so, vacuously, for a cause that no seed can meet.
        """
        may_be_caught = self.has_handlers or (cause.what == StopIteration.__name__ and self.has_callbacks)
        is_raised = cause.sequel == Sequel.RAISES and cause not in self.skippable
        return cause.what == IMPOSSIBLE or (is_raised and not may_be_caught)

    def is_inert(self, value: object) -> bool:
        """`data_model.is_inert`, with its answers remembered."""
        if (key := self.pool.key(value)) not in self._inert:
            self._inert[key] = is_inert(value)
        return self._inert[key]

    def marked_lines(self, filename: str) -> frozenset[int]:
        """`witness.marked_lines`, with its answers remembered."""
        if filename not in self._marked:
            self._marked[filename] = witness.marked_lines(filename)
        return self._marked[filename]

    def note_hashed(self, machine: Machine, key: Value) -> None:
        """Record the current line in `unordered_at`, unless Python's hash of this constant is the same in every run.

        That of a string or an object changes from run to run, and so does the order of a set that holds it.
        """
        options = possible_constants(key)
        if not all(isinstance(each, tuple) and all(type(part) is int for part in each) for each in options):
            self.unordered_at = machine.place

    def observed(self, call: Callable[[], Result]) -> Result:
        """Run the user's code at compile time, for a limited number of lines, past which this raises `TooLong`.

        A witness leaves out the lines that ran. It cannot leave out a draw, so for a witness a draw raises that too.
        """
        observer = witness.Observer(set(), MAX_FOLDED_LINES)
        result: Result
        result, _ = self.decisions.run(partial(observer.observe, call))
        if observer.has_drawn and self.witnesses:
            raise witness.TooLong
        self.decisions.ignored |= observer.seen
        return result
